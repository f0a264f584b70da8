import { runUrl } from "./runner.mjs";

/** Writes the pull request's one comment for this key. */
export async function keepComment(github, { number, head }, key, markdown) {
  const current = await github.request("GET", `pulls/${number}`);
  if (current.head.sha !== head.sha) {
    console.log("The pull request has a newer commit, so the comment is left to that commit's plan.");
    return;
  }
  const marker = `<!-- ${key} -->\n`;
  const body = `${marker}${markdown}\n<sub>The plan for ${head.sha}, from [this run](${runUrl()}).</sub>\n`;
  const [login, comments] = await Promise.all([github.login(), github.list(`issues/${number}/comments`)]);
  // Anybody can copy the marker, and could then edit a plan that was written into their comment.
  const isOurs = ({ user }) => (login ? user?.login === login : user?.type === "Bot");
  const earlier = comments.find((comment) => isOurs(comment) && comment.body.startsWith(marker));
  if (earlier) await github.request("PATCH", `issues/comments/${earlier.id}`, { body });
  else await github.request("POST", `issues/${number}/comments`, { body });
}
