import { expect, test } from "vitest";
import { client } from "../../../support/app.js";
import { insert, patchOf } from "../../../support/cases.js";

test.each([3, 300])("a patch to %i nodes keeps every id, in its place", async (count) => {
  const ids = ["b", "10", "__proto__", "2", "constructor", ...Array.from({ length: count }, (_, index) => `n${index}`)];
  const members = ids.map((id) => `"${id}":{}`).join();
  const bundle = `{"schema_version":1,"id":"a","version":"1","workflow":{"id":"a","entry":"b","nodes":{${members}}}}`;
  const body = `{"bundle":${bundle},"patch":${JSON.stringify(patchOf(insert("new")))}}`;
  const { text } = await client().post("/v1/patches/apply?view=verdict", body);
  expect(text).toContain(`"nodes":{${members},"new":`);
});
