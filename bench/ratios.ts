import { flat, interleaved, printTable, respond } from "./measure.js";
import { RELEASED, releasedRespond } from "./released.js";
import { workload } from "./workload.js";

export async function ratios(): Promise<void> {
  const respondAsReleased = await releasedRespond();
  const rows = [10, 100, 1000, 10_000].map((size) => {
    const text = JSON.stringify(workload(size));
    const body = Buffer.from(text);
    const report = JSON.parse(respond(body, "full"));
    const [verdict = 0, brief = 0, oldBrief = 0, full = 0, oldFull = 0, floor = 0] = interleaved(
      [
        () => respond(body, "verdict"),
        () => respond(body, "brief"),
        () => respondAsReleased(body, "brief"),
        () => respond(body, "full"),
        () => respondAsReleased(body, "full"),
        () => [JSON.parse(text), flat(JSON.stringify(report))],
      ],
      { warmUps: size > 100 ? 3 : 20 },
    );
    return [size, verdict, verdict / oldBrief, brief, brief / oldBrief, full, full / oldFull, full / floor];
  });
  const header = ["Verdict, ms", "Times the old brief", "Brief, ms", "Times the old", "Full, ms", "Times the old"];
  printTable(`One request, against ${RELEASED}`, ["Nodes", ...header, "Times its floor"], rows);
}
