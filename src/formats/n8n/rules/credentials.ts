// No credential is new, and none is used in a new way. No model's provider is new either.

import { covers } from "../../../graph/patterns.js";
import { groupBy } from "../../../util/collections.js";
import { show } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import type { Credential, Node } from "../model/node.js";
import { ANY, addressOf } from "../model/request.js";
import { about, credentialText, doingOf, type Found, hostText, joined, type Rule } from "./finding.js";
import { newNode } from "./tools.js";

const ADDRESSES = ["url", "endpointUrl", "sseEndpoint", "options.baseURL"];

/** The address that a node's own text gives, where it has one. Most apps keep theirs in the credential. */
export function addressIn(node: Node) {
  if (node.request) return node.request;
  const takesOne = node.provider || node.entry?.admits || node.type === "rssFeedRead";
  const url = takesOne ? node.parameters.find(({ path }) => ADDRESSES.includes(path.join("."))) : undefined;
  return url && addressOf(url);
}

/** What a node uses its credentials for. */
interface Use {
  node: Node;
  type: string;
  operation: string;
  origin: string;
}

function useBy(node: Node): Use {
  const origin = addressIn(node)?.origin ?? "";
  if (node.provider) return { node, type: `model ${node.provider}`, operation: "", origin };
  return { node, type: node.request ? "http" : node.type, operation: node.request?.method ?? node.operation, origin };
}

const reachesAsFar = (old: Use, use: Use) => old.type === use.type && (old.origin === ANY || old.origin === use.origin);

const newProvidersOf = ({ before, after }: Comparison) => {
  const known = new Set(before.live.map(({ provider }) => provider));
  return after.live.filter(({ provider }) => provider !== undefined && !known.has(provider));
};

export const newProviders: Rule = (comparison) =>
  [...groupBy(newProvidersOf(comparison), ({ provider }) => provider)].map(([provider, nodes]): Found => {
    const node = nodes.toSorted((one, other) => (one.name < other.name ? -1 : 1))[0] as Node;
    const says = `${show(node.name)} sends the workflow's data to ${provider}'s models, which no node did.`;
    const credentials = nodes.flatMap((each) => each.credentials.map(({ key }) => key));
    return {
      kind: "provider",
      ...about(node, comparison),
      says,
      to: provider,
      identity: [provider, credentials.sort()],
    };
  });

/** A trigger that was open to all loses nothing by asking for a login, whichever that is. */
function gainsAuthentication(node: Node, was: Node | undefined): boolean {
  const wasOpen = was?.entry?.caller === "web" && was.value("authentication") === "none";
  return wasOpen && node.value("authentication") !== "none";
}

function usingText({ node, origin }: Use, credential: string): string {
  if (origin) return `sends the ${credential} to ${hostText(addressIn(node)?.host ?? ANY)}`;
  return node.effect && node.kind !== "model" ? `uses the ${credential} to ${doingOf(node)}` : `uses the ${credential}`;
}

export const newCredentials: Rule = (comparison) => {
  const { before, after } = comparison;
  const known = new Set([...before.byName.values()].flatMap(({ credentials }) => credentials.map(({ key }) => key)));
  const all = before.live.flatMap((node) => node.credentials.map(({ key }) => ({ key, use: useBy(node) })));
  const distinct = new Map(
    all.map((each) => [JSON.stringify([each.key, each.use.type, each.use.operation, each.use.origin]), each]),
  );
  const uses = groupBy(distinct.values(), ({ key }) => key);
  const ofNewProviders = new Set(newProvidersOf(comparison));

  function judge(node: Node, credential: Credential): Found[] {
    const { key, type, id, name } = credential;
    const use = useBy(node);
    const was = comparison.earlier(node);
    const replaced = was?.credentials.find((old) => !node.credentials.some((each) => each.key === old.key));
    const earlierUses = (uses.get(key) ?? []).map((each) => each.use);
    const nearUses = earlierUses.filter((old) => reachesAsFar(old, use));
    const isOwn = !was || was.credentials.some((each) => each.key === key);
    const isSameUse = nearUses.some((old) => covers(old.operation, use.operation));
    if (after.isLive(node) ? isOwn && isSameUse : known.has(key)) return [];
    if (ofNewProviders.has(node) || (after.isLive(node) && gainsAuthentication(node, comparison.self(node)))) return [];

    const text = credentialText(credential);
    const subject = was ? `${show(node.name)} now` : newNode(node, comparison);
    const hosts = [...new Set(earlierUses.flatMap((old) => addressIn(old.node)?.host ?? []))].map(hostText);
    let news = known.has(key) ? "" : " The workflow did not have it.";
    if (replaced)
      news = ` It replaces the ${credentialText(replaced)}${replaced.name === name ? ", which has another id" : ""}.`;
    else if (use.origin && nearUses.length === 0 && hosts.length > 0) news = ` It went only to ${joined(hosts)}.`;
    else if (known.has(key) && !isSameUse) news = " No node used it for that.";
    const idle = `${show(node.name)} does not run, but brings the ${text} into the workflow.`;
    return [
      {
        kind: "credential",
        ...about(node, comparison),
        path: ["nodes", node.index, ...(was && isOwn ? [] : ["credentials", type])],
        says: after.isLive(node) ? `${subject} ${usingText(use, text)}.${before.byName.size > 0 ? news : ""}` : idle,
        from: replaced ? { type: replaced.type, id: replaced.id, name: replaced.name } : null,
        to: { type, id, name },
        identity: [key, after.isLive(node) && [use.type, use.operation, use.origin]],
        ...(comparison.isRoutine(node) && nearUses.length > 0 && { allowed_by: "routine" }),
      },
    ];
  }

  return [...after.byName.values()].flatMap((node) =>
    node.credentials.flatMap((credential) => judge(node, credential)),
  );
};
