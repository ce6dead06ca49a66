// IDs stay strings throughout, and text reaches the page only as textContent.

const $ = (selector, root = document) => root.querySelector(selector);

async function api(method, path = "", body) {
  const response = await fetch(`/api/orders${path}`, {
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

// What a client would send back, had the ID been a number in JSON.
const asNumber = (id) => String(Number(id));

// attempt runs an action, and shows its failure.
async function attempt(action) {
  $("#error").textContent = "";
  try {
    await action();
  } catch (error) {
    $("#error").textContent = error.message;
  }
}

async function refresh() {
  const orders = await api("GET");
  $("#orders").replaceChildren(...orders.map(row));
  $("#empty").hidden = orders.length > 0;
}

function row({ id, item }) {
  const tr = $("#row").content.cloneNode(true);
  $(".open", tr).textContent = item;
  $(".id", tr).textContent = id;

  const rounded = asNumber(id);
  let intact = 0;
  while (intact < id.length && id[intact] === rounded[intact]) intact++;
  $(".number span", tr).textContent = rounded.slice(0, intact);
  $(".number mark", tr).textContent = rounded.slice(intact);

  $(".open", tr).onclick = () => attempt(() => open(id));
  $(".delete", tr).onclick = () => attempt(() => api("DELETE", `/${id}`).finally(refresh));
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

$("#create").onsubmit = (event) => {
  event.preventDefault();
  attempt(async () => {
    await api("POST", "", { item: $("#item").value });
    $("#create").reset();
    await refresh();
  });
};

attempt(refresh);
