// npm runs this in a clone. It is plain JavaScript, since the tool that runs the other scripts may be missing.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// For a global install from git, which is how pre-commit gets a hook, npm leaves the build's tools out.
if (process.env.npm_config_global === "true" && !existsSync("node_modules/tsx")) {
  execSync("npm ci --global=false --include=dev --ignore-scripts", { stdio: "inherit" });
}
execSync("npm run build", { stdio: "inherit" });
