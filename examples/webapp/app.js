// IDs stay strings throughout, and text reaches the page only as textContent.

const $ = (selector, root = document) => root.querySelector(selector);

// After this error, the server may or may not have done what was asked.
class NoAnswer extends Error {
  message = "the server did not answer. Check that it is running";
}

async function api(method, path = "", body, headers) {
  let response, result;
  try {
    response = await fetch(`/api/orders${path}`, {
      method,
      headers: { "Content-Type": "application/json", ...headers },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(30_000),
    });
    result = await response.json();
  } catch {
    throw new NoAnswer();
  }
  if (!response.ok) throw Object.assign(new Error(result.error), { status: response.status });
  return result;
}

// What a client would send back, had the ID been a number in JSON.
const asNumber = (id) => String(Number(id));

// change sends a request that is safe to repeat, and repeats it if the answer is lost.
const change = (...request) => api(...request).catch((error) => (error instanceof NoAnswer ? api(...request) : Promise.reject(error)));

// attempt runs an action, and shows its failure. An action that changes orders
// gives the question that is left open when there is no answer.
async function attempt(task, action, question) {
  $("#error").textContent = "";
  try {
    await action();
  } catch (error) {
    if (question && error instanceof NoAnswer) task = `tell whether ${question}`;
    $("#error").textContent = `Could not ${task}: ${error.message}.`;
  }
}

let refreshes = 0;
let shown = { orders: [], total: 0 };

async function refresh() {
  const current = ++refreshes;
  const listing = await api("GET");
  if (current === refreshes) show(listing); // or else a newer list is on its way
}

function show(listing) {
  const { orders, total } = (shown = listing);
  const focused = [...$("#orders").rows].indexOf(document.activeElement.closest("tr"));
  const rows = orders.map(row);
  $("#orders").replaceChildren(...rows);
  if (focused >= 0) {
    // Not its Delete button: a key that is held down would empty the list.
    const neighbour = rows[focused] ?? rows.at(-1);
    (neighbour ? $(".open", neighbour) : $("#item")).focus();
  }
  $("#empty").hidden = total > 0;
  $("#more").textContent = total > rows.length ? `Showing the newest ${rows.length} of ${total} orders.` : "";
}

const load = (task = "load the orders") => attempt(task, refresh);

function row({ id, item }) {
  const tr = $("#row").content.firstElementChild.cloneNode(true);
  $(".open", tr).textContent = item;
  $(".id", tr).textContent = id;

  const rounded = asNumber(id);
  let intact = 0;
  while (intact < id.length && id[intact] === rounded[intact]) intact++;
  $(".number span", tr).textContent = rounded.slice(0, intact);
  $(".number mark", tr).textContent = rounded.slice(intact);

  const onClick = (...action) => async (event) => {
    // A second click or tap may land on a row that has just moved up.
    if (event.detail > 1 || tr.ariaBusy || (event.detail && event.target.matches(".moved .delete"))) return;
    tr.ariaBusy = "true";
    await attempt(...action);
    tr.ariaBusy = null;
  };
  $(".open", tr).onclick = onClick("open the order", () => open(id));
  $(".delete", tr).onclick = onClick("delete the order", () => remove(id), "the order was deleted");
  return tr;
}

let settling;

async function remove(id) {
  await change("DELETE", `/${id}`).catch((error) => {
    if (error.status !== 404) throw error; // With a 404 it is gone all the same.
  });
  $("#orders").classList.add("moved");
  clearTimeout(settling);
  settling = setTimeout(() => $("#orders").classList.remove("moved"), 1000);
  const orders = shown.orders.filter((order) => order.id !== id);
  show({ orders, total: shown.total - (shown.orders.length - orders.length) });
  await load("reload the list, though the order was deleted");
}

async function open(id) {
  const order = await api("GET", `/${id}`);
  const rounded = asNumber(id);
  const outcome = await api("GET", `/${rounded}`).then(
    (found) => (found.id === id ? "this order, by luck" : "another order"),
    (error) => error.message,
  );
  $("#title").textContent = order.item;
  $("#json").textContent = JSON.stringify(order, null, 2);
  $("#lookup").textContent = `Asking for ${rounded}, its ID as a number, gives: ${outcome}.`;
  $("dialog").showModal();
}

// The Idempotency-Key of each item that may have been added, for when it is sent again.
const unconfirmed = new Map();

async function add(item) {
  if (!unconfirmed.has(item)) unconfirmed.set(item, crypto.randomUUID());
  const input = $("#item");
  input.value = ""; // now, so that the next item can be typed during the wait
  input.focus();
  $("#add").disabled = true;
  $("#add").textContent = "Adding…";
  try {
    await change("POST", "", { item }, { "Idempotency-Key": unconfirmed.get(item) });
    unconfirmed.delete(item);
  } catch (error) {
    input.value ||= item;
    throw error;
  } finally {
    $("#add").disabled = false;
    $("#add").textContent = "Add order";
  }
  await load("reload the list, though the order was added");
}

$("#create").onsubmit = (event) => {
  event.preventDefault();
  const item = $("#item").value;
  const name = `“${item.replace(/^(.{40}).+/su, "$1…")}”`;
  attempt(`add ${name}`, () => add(item), `${name} was added`);
};

load();
