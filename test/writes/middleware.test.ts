import { STSClient } from "@aws-sdk/client-sts";
import { expect, it } from "vitest";
import { pacedClient } from "../../src/aws/paced-client.ts";
import { Lifetime } from "../../src/net/lifetime.ts";
import { Pacer } from "../../src/net/pacer.ts";

it("drops the SDK's logging and user agent, and adds no second retry step", () => {
  const client = new STSClient({});
  const names = () => client.middlewareStack.identify().map((line) => line.split(" ")[0]);
  const before = names();
  pacedClient(client, "sts", { lifetime: new Lifetime(1000), pacer: new Pacer(1) });
  const after = names();
  expect(before.filter((name) => !after.includes(name))).toEqual([
    "loggerMiddleware",
    "getUserAgentMiddleware",
  ]);
  expect([before, after].map((all) => all.filter((name) => name === "retryMiddleware").length)).toEqual([
    1, 1,
  ]);
});
