import { execSync } from "node:child_process";

/** Many tests run the built command, and the source needs its compiled validators. */
export default function build() {
  execSync("npm run --silent build", { stdio: "inherit" });
}
