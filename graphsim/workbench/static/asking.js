// Questions to the server. Each is a job there, which the page follows until it ends or is no longer wanted.
"use strict";

const TOKEN = new URLSearchParams(location.search).get("token");
const ANSWERS_KEPT = 40;
const addressOf = (path) => `${path}?token=${encodeURIComponent(TOKEN)}`;

async function request(method, path, body) {
  const response = await fetch(addressOf(path), { method, body }).catch(() => {
    throw new Error("The workbench no longer answers. Start `graphsim serve` again, and open the address that it prints.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

class Asking {
  constructor(key) {
    Object.assign(this, { key, id: null, state: "sent", done: 0, total: 0, answer: null, error: null });
    this.follow();
  }

  get busy() {
    return ["sent", "waiting", "running"].includes(this.state);
  }

  async follow() {
    try {
      let status = await request("POST", "/jobs", this.key);
      while (this.busy) {
        Object.assign(this, status);
        render();
        if (!this.busy) return;
        status = await request("GET", `/jobs/${this.id}`);
      }
      // It was cancelled before the server had named its job.
      if (!this.id && !askings.get(this.key)?.busy) await request("DELETE", `/jobs/${status.id}`);
    } catch (error) {
      if (this.busy) Object.assign(this, { state: "failed", error: error.message });
      render();
    }
  }

  cancel() {
    this.state = "cancelled";
    if (this.id) request("DELETE", `/jobs/${this.id}`).catch(() => {});
  }
}

const askings = new Map();
const wanted = new Set();

function ask(question) {
  const key = JSON.stringify(question);
  wanted.add(key);
  if (!askings.has(key)) askings.set(key, new Asking(key));
  return askings.get(key);
}

const askAbout = (what, { hits, assumptions }) => (hits.length ? ask({ ask: what, case: { hits, assumptions } }) : null);

// Call it after each rendering: what that did not ask for is cancelled, or kept for a while if it has its answer.
function dropUnwanted() {
  for (const [key, asking] of askings) {
    if (wanted.has(key)) continue;
    if (asking.busy) asking.cancel();
    // The server keeps the files of few saved cases, so it is asked for them anew.
    if (!asking.answer || asking.answer.files || askings.size > ANSWERS_KEPT) askings.delete(key);
  }
  wanted.clear();
}
