// Requests to the review's server. Pictures and sounds are remembered, so they can be fetched ahead.

const MOST_REMEMBERED = 80;
const remembered = new Map();

async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The review has stopped or cannot be reached. Earlier verdicts are saved.");
  });
  if (response.ok) return response;
  const reason = await response.json().catch(() => ({}));
  throw new Error(reason.error ?? `The review answered with error ${response.status}.`);
}

export async function get(path) {
  return (await request(path)).json();
}

export async function post(path, value) {
  return (await request(path, { method: "POST", body: JSON.stringify(value) })).json();
}

// What `decode` makes of the response at `path`. A failure is not remembered.
export function load(path, query, decode) {
  const address = `${path}?${new URLSearchParams(query)}`;
  const result = remembered.get(address) ?? request(address).then(decode);
  result.catch(() => remembered.delete(address));
  remembered.delete(address);
  remembered.set(address, result);
  if (remembered.size > MOST_REMEMBERED) remembered.delete(remembered.keys().next().value);
  return result;
}
