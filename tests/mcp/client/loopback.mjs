// Preloaded into other people's servers, which would listen on every interface. Naming a host makes listen()
// asynchronous, and some read their port at once, so the socket is bound first, as Node's cluster module does it.
import net from "node:net";

const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port, ...rest) {
  const handle = net._createServerHandle("127.0.0.1", Number(port), 4);
  return listen.call(this, handle, ...rest.filter((argument) => typeof argument === "function"));
};
