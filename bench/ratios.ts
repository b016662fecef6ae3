import { flat, interleaved, printTable, respond } from "./measure.js";
import { workload } from "./workload.js";

export function ratios(): void {
  const rows = [10, 100, 1000, 10_000].map((size) => {
    const text = JSON.stringify(workload(size));
    const body = Buffer.from(text);
    const report = JSON.parse(respond(body, "full"));
    const [full = 0, fullFloor = 0, brief = 0, briefFloor = 0] = interleaved(
      [
        () => respond(body, "full"),
        () => [JSON.parse(text), flat(JSON.stringify(report))],
        () => respond(body, "brief"),
        () => flat(JSON.stringify(JSON.parse(text))),
      ],
      { warmUps: size > 100 ? 3 : 30 },
    );
    return [size, full, full / fullFloor, brief, brief / briefFloor];
  });
  printTable("One request", ["Nodes", "Full, ms", "Times its floor", "Brief, ms", "Times its floor"], rows);
}
