import { DownloadButton } from "../parts/files.js";
import { revisionText } from "../service/routes.js";

export const RevisionDownloads = ({ workflow, revision }: { workflow: string; revision: number }) => (
  <>
    {(["bundle", "receipt"] as const).map((part) => (
      <DownloadButton
        key={part}
        name={`${workflow}-${revision}.${part}.json`}
        load={() => revisionText(workflow, part, revision)}
        what={part}
      />
    ))}
  </>
);
