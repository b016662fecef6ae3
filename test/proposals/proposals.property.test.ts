import fc from "fast-check";
import { expect, test } from "vitest";
import { release, update } from "../support/cases.js";
import { forAllAsync } from "../support/property.js";
import { at, change, describeStores, verifiedHistory } from "../support/store.js";

// The model's workflow has two fields: a label, which is free, and a list of tools, where any new one needs a person.

const TOOLS = ["read_file", "search_code", "extra"];
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

class Model {
  revisions = [{ tools: ["read_file", "search_code"], label: release.workflow.nodes.decline.task_label }];
  approved = 1;
  proposals = [];
  isFrozen = false;
  /** The proposals that were rejected or undone. */
  unwanted = [];

  isLike = (one) => (other) => same(one.result, other.result) || (!one.edit.revision && same(one.edit, other.edit));

  judge({ edit, base }) {
    const current = this.revisions.at(-1);
    const result = edit.revision ? this.revisions[edit.revision - 1] : { ...current, ...edit };
    const isOverwriting =
      edit.revision || Object.keys(edit).some((field) => !same(this.revisions[base - 1][field], current[field]));
    if (same(result, current)) return { status: "unchanged" };
    if (base !== this.revisions.length && isOverwriting) return { status: "conflict" };
    const gains = [current, this.revisions[this.approved - 1]].some(({ tools }) =>
      result.tools.some((tool) => !tools.includes(tool)),
    );
    return { status: "pending", result, gains, shown: [current, result, this.approved] };
  }

  propose(edit, base, isReviewer) {
    const isLive = ({ status, revision }) => status === "pending" || revision === this.revisions.length;
    const earlier = this.proposals.find(
      (each) => each.isReviewer === isReviewer && same(each.edit, edit) && isLive(each),
    );
    if (earlier) return earlier;
    const proposal = { edit, base, isReviewer, ...this.judge({ edit, base }) };
    proposal.isSeen = proposal.status === "pending" && this.unwanted.some(this.isLike(proposal));
    const waits = proposal.gains || isReviewer || this.isFrozen || proposal.isSeen;
    if (proposal.status === "pending" && !waits) this.apply(proposal, this.approved);
    this.proposals.push(proposal);
    return proposal;
  }

  apply(proposal, approved) {
    Object.assign(proposal, { status: "applied", revision: this.revisions.push(proposal.result) });
    this.approved = approved;
    for (const other of this.pending()) Object.assign(other, this.judge(other));
  }

  pending = () => this.proposals.filter(({ status }) => status === "pending");

  /** The problem's code, if there is one. */
  decide(proposal, action) {
    if (proposal.status !== "pending") return "already_decided";
    if (action === "reject") this.unwanted.push(proposal);
    if (action !== "approve") proposal.status = action === "reject" ? "rejected" : "withdrawn";
    else if (proposal.isReviewer && proposal.gains) return "own_proposal";
    else if (same(proposal.seen, proposal.shown)) this.approve(proposal);
    else return "stale_review";
  }

  approve(proposal) {
    const undone = this.proposals.filter(({ revision }) => revision > proposal.edit.revision);
    this.unwanted = [...this.unwanted, ...undone].filter((other) => !this.isLike(proposal)(other));
    this.apply(proposal, this.revisions.length + 1);
  }
}

const proposing = fc.record({
  edit: fc.oneof(
    fc.record({ tools: fc.subarray(TOOLS, { minLength: 1 }) }),
    fc.record({ label: fc.constantFrom("A", "B", "C") }),
    fc.record({ revision: fc.nat(20) }),
  ),
  behind: fc.constantFrom(0, 0, 0, 1, 2),
  isReviewer: fc.constantFrom(false, false, false, true),
});
const deciding = fc.record({
  action: fc.constantFrom("approve", "approve", "approve", "reject", "withdraw", "read"),
  back: fc.constantFrom(0, 0, 1, 2, 3),
});

const freezing = fc.record({ isFrozen: fc.constantFrom(true, false, false) });
const anyStep = fc.oneof(
  { arbitrary: proposing, weight: 6 },
  { arbitrary: deciding, weight: 6 },
  { arbitrary: freezing, weight: 1 },
);

function bodyOf({ tools, label, revision }) {
  if (revision) return { revision };
  if (label) return change(update("decline", { task_label: label }));
  return change(update("plan", { capability_policy: { ...release.workflow.nodes.plan.capability_policy, tools } }));
}

describeStores(
  (site) => {
    const authorOf = ({ isReviewer }) => (isReviewer ? site.reviewer : site.agent);

    async function propose(model, id, { edit: drawn, behind, isReviewer }) {
      const latest = model.revisions.length;
      const edit = "revision" in drawn ? { revision: 1 + (drawn.revision % latest) } : drawn;
      const base_revision = Math.max(1, latest - behind);
      const proposal = model.propose(edit, base_revision, isReviewer);
      proposal.seen = proposal.shown;
      const { status, json } = await authorOf(proposal).post("/v1/proposals", {
        workflow: id,
        ...bodyOf(edit),
        base_revision,
      });
      expect([status, json.id, json.status]).toEqual([
        proposal.real ? 200 : 201,
        (proposal.real ?? json).id,
        proposal.status,
      ]);
      expect(json.seen_before !== null).toBe(proposal.isSeen);
      proposal.real = json;
    }

    async function freeze(model, id, { isFrozen }) {
      model.isFrozen = isFrozen;
      await site.reviewer.setState(id, isFrozen ? "frozen" : "active");
    }

    async function decide(model, { action, back }) {
      const proposal = model.proposals.at(-1 - back);
      if (!proposal) return;
      if (action === "read") {
        proposal.real = await site.agent.read(`/v1/proposals/${proposal.real.id}`);
      } else {
        const decider = action === "withdraw" ? authorOf(proposal) : site.reviewer;
        const { json } = await decider[action]({ id: proposal.real.id, review_hash: proposal.real.review_hash ?? "" });
        expect(json.code).toBe(model.decide(proposal, action));
        if (json.code === "own_proposal") return;
        proposal.real = json.proposal ?? json;
      }
      proposal.seen = proposal.shown;
      expect(proposal.real.status).toBe(proposal.status);
    }

    test("random proposals and decisions go as a plain model says", () =>
      forAllAsync(fc.array(anyStep, { minLength: 30, maxLength: 40 }), 40, async (steps) => {
        const id = await site.workflow();
        const model = new Model();
        for (const step of steps) {
          await ("edit" in step
            ? propose(model, id, step)
            : "action" in step
              ? decide(model, step)
              : freeze(model, id, step));
          expect((await site.agent.read(at(id))).pending).toBe(model.pending().length);
        }
        const stored = (await verifiedHistory(site.agent, id)).map(({ text }) => JSON.parse(text).workflow.nodes);
        expect(
          stored.map(({ plan, decline }) => ({ tools: plan.capability_policy.tools, label: decline.task_label })),
        ).toEqual(model.revisions);
        expect((await site.agent.read(at(id))).approved_revision).toBe(model.approved);
        const applied = await site.agent.list(`/v1/events?workflow=${id}&type=revision.applied`);
        expect(applied.map(({ revision }) => revision).reverse()).toEqual(model.revisions.map((_, index) => index + 1));
        for (const proposal of model.pending()) await authorOf(proposal).withdraw(proposal.real);
      }));
  },
  { replicas: 2 },
);
