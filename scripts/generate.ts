import { writeFileSync } from "node:fs";
import { schemaFiles } from "./schemas.js";
import { validatorsSource } from "./validators.js";

for (const [path, text] of schemaFiles()) writeFileSync(path, text);
writeFileSync("src/schema/validators.js", validatorsSource());

// The examples are real answers, so the product is loaded only now that its schemas are fresh.
const { openApiText } = await import("./openapi.js");
writeFileSync("openapi.yaml", openApiText());
