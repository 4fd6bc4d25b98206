// Sends the request that an operation's form describes, and shows the response beneath it.

/**
 * @param {HTMLElement} operation
 * @param {string} place "path", "query" or "header"
 * @returns {[string, string[]][]} the name and the items of each parameter there that is filled in
 */
function parametersOf(operation, place) {
  return [...operation.querySelectorAll(`[data-in=${place}]`)]
    .map(({ name, value }) => [name, value.split("\n").filter((item) => item !== "")])
    .filter(([, items]) => items.length > 0);
}

/**
 * @param {HTMLElement} operation
 * @returns {HTMLInputElement | undefined} the first field of credentials that it takes and that is filled in
 */
function credentialsOf(operation) {
  return [...operation.querySelectorAll("[data-needs]")]
    .map(({ dataset }) => document.querySelector(`[data-scheme="${dataset.needs}"]`))
    .find(({ value }) => value.trim() !== "");
}

/**
 * @param {HTMLElement} operation
 * @returns {Request}
 */
function requestOf(operation) {
  let path = operation.dataset.path;
  for (const [name, items] of parametersOf(operation, "path")) {
    path = path.replace(`{${name}}`, items.map(encodeURIComponent).join(","));
  }
  const query = new URLSearchParams();
  for (const [name, items] of parametersOf(operation, "query")) {
    for (const item of items) query.append(name, item);
  }
  const headers = new Headers(parametersOf(operation, "header").map(([name, items]) => [name, items.join(",")]));
  const credentials = credentialsOf(operation);
  if (credentials) headers.set(credentials.dataset.header, credentials.dataset.prefix + credentials.value.trim());
  const body = operation.querySelector("[data-in=body]")?.value || undefined;
  if (body) headers.set("content-type", "application/json");
  const server = document.documentElement.dataset.server.replace(/\/$/, "");
  const url = server + path + (query.size ? `?${query}` : "");
  return new Request(url, { method: operation.dataset.method.toUpperCase(), headers, body });
}

/**
 * Does nothing while the operation's last request is unanswered.
 * @param {HTMLElement} operation
 */
async function send(operation) {
  const button = operation.querySelector("button");
  const output = operation.querySelector("output");
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true"; // `disabled` would take the focus away
  output.textContent = "Sending…";
  try {
    const response = await fetch(requestOf(operation));
    output.textContent = `${response.status} ${response.statusText}\n\n${await response.text()}`;
  } catch (error) {
    output.textContent = error.message;
  }
  button.ariaDisabled = "false";
}

for (const operation of document.querySelectorAll("details")) {
  operation.addEventListener("submit", (event) => {
    event.preventDefault();
    send(operation);
  });
  // The answer may come between the two clicks of a double click.
  operation.querySelector("button").addEventListener("click", (event) => {
    if (event.detail > 1) event.preventDefault();
  });
}

for (const examples of document.querySelectorAll("select")) {
  examples.addEventListener("change", () => {
    examples.nextElementSibling.value = examples.value;
  });
}
