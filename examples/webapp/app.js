// IDs stay strings throughout, and text reaches the page only as textContent.

const $ = (selector, root = document) => root.querySelector(selector);

async function api(method, path = "", body) {
  let response, result;
  try {
    response = await fetch(`/api/orders${path}`, {
      method,
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(30_000),
    });
    result = await response.json();
  } catch {
    throw new Error("the server did not answer. Check that it is running");
  }
  if (!response.ok) throw new Error(result.error);
  return result;
}

// What a client would send back, had the ID been a number in JSON.
const asNumber = (id) => String(Number(id));

// attempt runs an action, and shows its failure.
async function attempt(task, action) {
  $("#error").textContent = "";
  try {
    await action();
  } catch (error) {
    $("#error").textContent = `Could not ${task}: ${error.message}.`;
  }
}

let refreshes = 0;

async function refresh() {
  const current = ++refreshes;
  const { orders, total } = await api("GET");
  if (current !== refreshes) return; // a newer list is on its way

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

const load = () => attempt("load the orders", refresh);

function row({ id, item }) {
  const tr = $("#row").content.firstElementChild.cloneNode(true);
  $(".open", tr).textContent = item;
  $(".id", tr).textContent = id;

  const rounded = asNumber(id);
  let intact = 0;
  while (intact < id.length && id[intact] === rounded[intact]) intact++;
  $(".number span", tr).textContent = rounded.slice(0, intact);
  $(".number mark", tr).textContent = rounded.slice(intact);

  const onClick = (task, action) => async (event) => {
    // The second half of a double click may land on a row that has just moved up.
    if (event.detail > 1 || tr.ariaBusy) return;
    tr.ariaBusy = "true";
    await attempt(task, action);
    tr.ariaBusy = null;
  };
  $(".open", tr).onclick = onClick("open the order", () => open(id));
  $(".delete", tr).onclick = onClick("delete the order", () => api("DELETE", `/${id}`).finally(refresh));
  return tr;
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

async function add(item) {
  const input = $("#item");
  input.value = ""; // now, so that the next item can be typed during the wait
  input.focus();
  $("#add").disabled = true;
  $("#add").textContent = "Adding…";
  try {
    await api("POST", "", { item });
  } catch (error) {
    input.value ||= item;
    throw error;
  } finally {
    $("#add").disabled = false;
    $("#add").textContent = "Add order";
  }
  await load();
}

$("#create").onsubmit = (event) => {
  event.preventDefault();
  const item = $("#item").value;
  attempt(`add “${item}”`, () => add(item));
};

load();
