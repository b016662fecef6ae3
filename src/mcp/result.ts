import type { CallToolResult } from "@modelcontextprotocol/server";
import type { JsonObject } from "../support/values.js";
import { fitJson, sizeOf } from "./fit-json.js";
import { fitText, type Outline } from "./fit-text.js";

/** What a tool has to say, before it is cut to fit. */
export interface ToolAnswer {
  outline: Outline;
  content: JsonObject;
  /** It holds only what is about `node_ids`. */
  isPart?: boolean;
  isError?: boolean;
}

// Some clients refuse an answer of over 25,000 tokens. Text and structured content stay under 40,000 characters.
const ROOM = 36_000;
const ROOM_FOR_CUTS = 2000;

const ONLY_PART = "All that is about other nodes than node_ids.";
const HOW_TO_SEE_MORE = "Some of this answer is left out, to keep it short. Pass node_ids to ask about a few nodes.";

/** Text and structured content each get half of the room, and whatever the other does not need. */
export function resultOf({ outline, content, isPart, isError = false }: ToolAnswer): CallToolResult {
  const text = fitText(outline, ROOM - sizeOf(fitJson(content, ROOM / 2).value, ROOM));
  const structured = fitJson(content, ROOM - text.value.length);
  const isCut = text.cuts.length + structured.cuts.length > 0;
  const notes = [isPart && `Left out: ${ONLY_PART}`, isCut && !isError && HOW_TO_SEE_MORE].filter(Boolean);
  const leftOut = [...(isPart ? [ONLY_PART] : []), ...structured.cuts];
  return {
    content: [{ type: "text", text: [text.value, ...notes].join("\n\n") }],
    structuredContent: {
      ...(structured.value as JsonObject),
      ...(leftOut.length > 0 && { left_out: fitJson(leftOut, ROOM_FOR_CUTS).value }),
    },
    isError,
  };
}
