// Sends the request that an operation's form describes, and shows the response beneath it.
function requestOf(form) {
  let path = form.dataset.path;
  const query = new URLSearchParams();
  const headers = new Headers();
  for (const { name, value, dataset } of form.querySelectorAll("input")) {
    if (value === "") continue;
    if (dataset.in === "path") path = path.replace(`{${name}}`, encodeURIComponent(value));
    if (dataset.in === "query") query.append(name, value);
    if (dataset.in === "header") headers.append(name, value);
  }
  const body = form.querySelector("textarea")?.value || undefined;
  if (body) headers.set("content-type", "application/json");
  const server = document.documentElement.dataset.server.replace(/\/$/, "");
  const url = server + path + (query.size ? `?${query}` : "");
  return new Request(url, { method: form.dataset.method.toUpperCase(), headers, body });
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const output = event.target.querySelector("output");
  try {
    const response = await fetch(requestOf(event.target));
    output.textContent = `${response.status} ${response.statusText}\n\n${await response.text()}`;
  } catch (error) {
    output.textContent = error.message;
  }
});
