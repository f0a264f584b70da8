const PAGE_SIZE = 100;
const TIMEOUT_MS = 60_000;

/** GitHub's REST API, for the workflow's repository. */
export class GitHub {
  #token;

  constructor(token) {
    this.#token = token;
  }

  request(method, path, body) {
    return this.#send(method, `/repos/${process.env.GITHUB_REPOSITORY}/${path}`, body);
  }

  /** Every page. `itemsOf` finds the list in an answer that wraps it. */
  async list(path, query = {}, itemsOf = (answer) => answer) {
    const items = [];
    for (let page = 1; ; page += 1) {
      const search = new URLSearchParams({ ...query, per_page: PAGE_SIZE, page });
      const more = itemsOf(await this.request("GET", `${path}?${search}`));
      items.push(...more);
      if (more.length < PAGE_SIZE) return items;
    }
  }

  /** Undefined for the token of a workflow or an app, which GitHub refuses to name. */
  async login() {
    try {
      return (await this.#send("GET", "/user")).login;
    } catch (error) {
      if (error.status === 403) return undefined;
      throw error;
    }
  }

  async #send(method, path, body) {
    const response = await fetch(`${process.env.GITHUB_API_URL}${path}`, {
      method,
      headers: {
        accept: "application/vnd.github+json",
        authorization: `Bearer ${this.#token}`,
        "content-type": "application/json",
      },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error) => {
      throw new Error(`GitHub did not answer ${method} ${path}: ${(error.cause ?? error).message}.`);
    });
    if (response.ok) return response.json();
    const { status, statusText } = response;
    const { message = statusText } = await response.json().catch(() => ({}));
    const advice = status < 500 ? "Check the job's permissions." : "Run the job again.";
    throw Object.assign(
      new Error(`GitHub answered ${method} ${path} with ${status} (${message}). ${advice}`),
      { status },
    );
  }
}
