// No credential is new, and none is used in a new way. No model's provider is new either.

import { covers } from "../../../graph/patterns.js";
import { byCodePoint, groupBy, remember } from "../../../util/collections.js";
import { joined, show } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import type { Credential, Node } from "../model/node.js";
import { ANY, addressOf } from "../model/request.js";
import type { Workflow } from "../model/workflow.js";
import { about, type Found, type Rule } from "./finding.js";
import { credentialText, doingOf, hostText, subjectOf } from "./wording.js";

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

/** That one node computes its host is no leave for another to send the credential to a new one. */
const isSamePlace = (old: Use, use: Use) =>
  old.type === use.type && (old.origin === use.origin || (old.origin === ANY && old.node.name === use.node.name));

const newProvidersOf = ({ before, after }: Comparison) => {
  const known = new Set(before.live.map(({ provider }) => provider));
  return after.live.filter(({ provider }) => provider !== undefined && !known.has(provider));
};

export const newProviders: Rule = (comparison) =>
  [...groupBy(newProvidersOf(comparison), ({ provider }) => provider)].map(([provider, nodes]): Found => {
    const node = nodes.toSorted((one, other) => byCodePoint(one.name, other.name))[0] as Node;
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

/** What is new about a node's use of a credential, to follow the sentence that says what the use is. */
function newsText(
  credential: Credential,
  use: Use,
  replaced: Credential | undefined,
  earlier: Use[] | undefined,
): string {
  if (replaced) {
    return ` It replaces ${replaced.name === credential.name && replaced.type === credential.type ? "another of that name" : `the ${credentialText(replaced)}`}.`;
  }
  if (!earlier) return " The workflow did not have it.";
  const hosts = new Set(earlier.flatMap((old) => addressIn(old.node)?.host ?? []));
  if (use.origin !== "" && hosts.size > 0 && !earlier.some((old) => old.origin === use.origin)) {
    if (!hosts.has(addressIn(use.node)?.host ?? ANY))
      return ` It went only to ${joined([...hosts].sort(), 3, hostText)}.`;
    return ` It did not go there over ${use.origin.startsWith("https") ? "HTTPS" : "plain HTTP"}.`;
  }
  const near = earlier.filter((old) => isSamePlace(old, use));
  return near.some((old) => covers(old.operation, use.operation))
    ? " This node did not have it."
    : " No node used it for that.";
}

/** How the live nodes used each credential. One that only an idle node had is there, with no use. */
function usesIn(workflow: Workflow): Map<string, Use[]> {
  const uses = new Map<string, Map<string, Use>>();
  for (const node of workflow.byName.values()) {
    const use = useBy(node);
    const sort = JSON.stringify([use.type, use.operation, use.origin, use.origin === ANY && node.name]);
    for (const { key } of node.credentials) {
      const own = remember(uses, key, () => new Map());
      if (workflow.isLive(node)) own.set(sort, use);
    }
  }
  return new Map([...uses].map(([key, own]) => [key, [...own.values()]]));
}

export const newCredentials: Rule = (comparison) => {
  const { before, after } = comparison;
  const uses = usesIn(before);
  const ofNewProviders = new Set(newProvidersOf(comparison));
  const has = ({ credentials }: Node, { key }: Credential) => credentials.some((each) => each.key === key);

  function judge(node: Node, credential: Credential): Found {
    const { key, type, id, name } = credential;
    const found = { kind: "credential", ...about(node, comparison), to: { type, id, name } } as const;
    const text = credentialText(credential);
    const earlier = uses.get(key);
    if (!after.liveNode(node.name)) {
      const says = `${show(node.name)} does not run, but brings the ${text} into the workflow.`;
      return { ...found, says, identity: [key, false] };
    }
    const use = useBy(node);
    const was = comparison.earlier(node);
    const replaced = was && !has(was, credential) ? was.credentials.find((old) => !has(node, old)) : undefined;
    const news = before.byName.size > 0 ? newsText(credential, use, replaced, earlier) : "";
    const isFree = comparison.isRoutine(node) && earlier?.some((old) => isSamePlace(old, use));
    return {
      ...found,
      says: `${subjectOf(node, comparison)} ${usingText(use, text)}.${news}`,
      from: replaced && { type: replaced.type, id: replaced.id, name: replaced.name },
      identity: [key, [use.type, use.operation, use.origin]],
      ...(isFree && { allowed_by: "routine" }),
    };
  }

  function isNew(node: Node, credential: Credential): boolean {
    const earlier = uses.get(credential.key);
    if (!after.liveNode(node.name)) return !earlier;
    if (ofNewProviders.has(node) || gainsAuthentication(node, comparison.self(node))) return false;
    const was = comparison.earlier(node);
    const use = useBy(node);
    // Most nodes use a credential just as they did, and that needs no search.
    const isSameUse = (old: Use) => isSamePlace(old, use) && covers(old.operation, use.operation);
    if (was) return !has(was, credential) || (!isSameUse(useBy(was)) && !earlier?.some(isSameUse));
    return !earlier?.some(isSameUse);
  }

  return [...after.byName.values()].flatMap((node) =>
    node.credentials.filter((credential) => isNew(node, credential)).map((credential) => judge(node, credential)),
  );
};
