import {
  AddClientIDToOpenIDConnectProviderCommand,
  CreateOpenIDConnectProviderCommand,
  GetOpenIDConnectProviderCommand,
  TagOpenIDConnectProviderCommand,
} from "@aws-sdk/client-iam";
import { fromTagList, toTagList } from "../../aws/tags.ts";
import { orAbsent } from "../../net/call-error.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { clusterFact } from "../cluster/live.ts";
import { oidcProviderFact, type ProviderWrite } from "./live.ts";

export function providerReaders({ aws, observer }: Cloud): Reader[] {
  return [
    reader(oidcProviderFact, async () => {
      const { providerArn } = await observer.read(clusterFact);
      if (!providerArn) return undefined;
      const reply = await orAbsent(
        aws.iam.send(new GetOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: providerArn })),
      );
      return reply && { audiences: reply.ClientIDList ?? [], tags: fromTagList(reply.Tags) };
    }),
  ];
}

export function providerHandlers({ aws: { iam }, observer }: Cloud): Handlers<ProviderWrite> {
  return {
    async CreateProvider({ url, audience, tags }) {
      // IAM fetches the thumbprint itself; the issuer's host may not even resolve from here.
      await iam.send(
        new CreateOpenIDConnectProviderCommand({ Url: url, ClientIDList: [audience], Tags: toTagList(tags) }),
      );
      observer.forget(oidcProviderFact);
    },
    async AddAudience({ arn, audience }) {
      await iam.send(
        new AddClientIDToOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: arn, ClientID: audience }),
      );
      observer.forget(oidcProviderFact);
    },
    async TagProvider({ arn, tags }) {
      await iam.send(
        new TagOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: arn, Tags: toTagList(tags) }),
      );
      observer.forget(oidcProviderFact);
    },
  };
}
