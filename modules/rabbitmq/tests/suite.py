"""The modules queue and rabbitmq against a real broker, which all the cases share."""
import unittest

from broker import Broker
from cases_messages import Messages  # noqa: F401
from cases_publishing import Publishing  # noqa: F401
from cases_troubles import Troubles  # noqa: F401
from drill import Drill  # noqa: F401
from shop import ShopTest

if __name__ == "__main__":
    with Broker() as ShopTest.broker:
        unittest.main()
