export const OUTPUT_FORMATS = ["text", "json", "markdown", "html", "sarif", "github"] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];
