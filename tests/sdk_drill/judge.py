"""What became of each order, by the partner's books and the callers' answers alone."""
from collections import Counter

from partner import BOOKS

KEPT, REFUSED, IN_DOUBT = 201, 409, 503
UNANSWERED = None


def verdict(entries, answers):
    """`whole`, `undone`, or what is wrong. `answers` has one status for each time that the order was placed."""
    made = Counter(entry.book for entry in entries)
    standing = sorted(entry.book for entry in entries if not entry.undos)
    # An order that was wholly undone runs anew when it is placed again.
    if max(made.values(), default=0) > len(answers) or len({entry.id for entry in entries}) < len(entries):
        return "applied twice"
    if any(entry.undos > 1 for entry in entries):
        return "undone twice"
    if not set(answers) <= {KEPT, REFUSED, IN_DOUBT, UNANSWERED}:
        return "answered with an error that the shop does not expect"
    if standing == sorted(BOOKS):
        return "whole, but answered as refused" if REFUSED in answers else "whole"
    if not standing:
        return "undone, but answered as kept" if KEPT in answers else "undone"
    return "neither whole nor undone"


def judge(entries_by_order, answers_by_order):
    return {order: verdict(entries_by_order.get(order, []), answers_by_order.get(order, []))
            for order in entries_by_order.keys() | answers_by_order.keys()}
