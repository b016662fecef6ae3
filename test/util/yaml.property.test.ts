import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { DEFAULT_LIMITS } from "../../src/util/limits.js";
import { YamlFile } from "../../src/util/yaml/parse.js";
import { freshYaml } from "../../src/util/yaml/print.js";
import { rewriteYaml } from "../../src/util/yaml/rewrite.js";
import { anyValue, anyYaml, Dice, edited } from "../support/models/yaml-texts.js";
import { forAll } from "../support/property.js";

const rolls = fc.noShrink(fc.noBias(fc.array(fc.nat(10_079), { minLength: 1500, maxLength: 1500 })));
const read = (text) => new YamlFile(text, DEFAULT_LIMITS, { merges: true }).toJson();
const plain = (value) => JSON.parse(JSON.stringify(value));

test("what is written afresh reads back the same, in YAML 1.2 and 1.1", () => {
  forAll(rolls, 500, (numbers) => {
    const value = { value: anyValue(new Dice(numbers), 3) };
    const text = freshYaml(value, DEFAULT_LIMITS);
    expect(plain(read(text)), text).toEqual(value);
    expect(parse(text, { version: "1.1" }), text).toEqual(value);
  });
});

test("a file in any style holds the new value after an edit, and each of its comments once", () => {
  forAll(rolls, 400, (numbers) => {
    const dice = new Dice(numbers);
    const { text, comments: notes } = anyYaml(dice);
    // One that is indented under a `|` is text.
    const comments = notes.filter((note) => !JSON.stringify(read(text)).includes(note));
    expect(rewriteYaml(text, read(text), DEFAULT_LIMITS)).toBe(text);
    const after = { ...edited(dice, plain(read(text))), id: "kept" };
    const written = rewriteYaml(text, after, DEFAULT_LIMITS);
    const both = `${text}\n=====\n${written}`;
    expect(() => read(written), both).not.toThrow();
    expect(plain(read(written)), both).toEqual(after);
    expect(
      comments.filter((comment) => written.split(comment).length !== 2),
      both,
    ).toEqual([]);
  });
});

test("a file in any style holds the new value after its keys are renamed", () => {
  forAll(rolls, 200, (numbers) => {
    const dice = new Dice(numbers);
    const { text } = anyYaml(dice);
    const before = plain(read(text));
    const renamedKeys = Object.keys(before).filter(() => dice.oneIn(2));
    const newKeys = new Map(
      renamedKeys.map((key, at) => [key, `${dice.pick(["new", "no: ", "<<", "#", "é\n"])}${at}`]),
    );
    const members = Object.entries(before).map(([key, value]) => [newKeys.get(key) ?? key, edited(dice, value)]);
    const after = Object.fromEntries(members);
    const written = rewriteYaml(text, after, DEFAULT_LIMITS, (map, key) => (map === after && newKeys.get(key)) || key);
    expect(plain(read(written)), `${text}\n=====\n${written}`).toEqual(after);
  });
});
