// Requests to the server. A failure is an Error whose message can be shown as it is.

const TOKEN = new URLSearchParams(location.search).get("token");
const UNREACHABLE = "samesong does not answer. Is “samesong serve” still running?";
const POLL_MILLISECONDS = 200;

export function query(parameters) {
  return new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
}

export function address(path, parameters = {}) {
  return `api/${path}?${query({ ...parameters, token: TOKEN })}`;
}

async function failure(response) {
  const problem = await response.json().catch(() => ({}));
  return new Error(problem.detail ?? `The server failed with status ${response.status}.`);
}

export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (!response.ok) throw await failure(response);
  return response;
}

export async function get(path, parameters) {
  return (await request(address(path, parameters))).json();
}

export async function send(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(address(path), { method, headers, body: JSON.stringify(body) })).json();
}

// Unlike fetch, XMLHttpRequest tells how much of a file has gone.
export function upload(path, file, { report, signal } = {}) {
  return new Promise((resolve, reject) => {
    const form = new FormData();
    form.append("file", file);
    const sending = new XMLHttpRequest();
    sending.open("POST", address(path));
    sending.responseType = "blob";
    sending.upload.onprogress = (sent) =>
      report?.({ label: "Sending", fraction: sent.loaded / sent.total });
    sending.upload.onload = () => report?.({ label: "Listening" });
    sending.onerror = () => reject(new Error(`The file cannot be read, or ${UNREACHABLE}`));
    sending.onabort = () => reject(signal.reason);
    sending.onload = async () => {
      const response = new Response(sending.response, { status: sending.status });
      return response.ok ? resolve(response) : reject(await failure(response));
    };
    signal?.addEventListener("abort", () => sending.abort());
    sending.send(form);
  });
}

// The job as it ends. Aborting `signal` asks it to stop.
export async function follow(job, { report, signal }) {
  while (job.state === "running") {
    report({ ...job, fraction: job.total ? job.done / job.total : undefined });
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    job = await send(signal.aborted ? "DELETE" : "GET", `jobs/${job.id}`);
  }
  if (job.state === "failed") throw new Error(job.error);
  return job;
}
