/** How a file sets out its blocks, in columns. */
export interface Layout {
  mapIndent: number;
  listIndent: number;
  /** A list's `-` with the spaces after it. */
  dashWidth: number;
  /** Whether text of several lines may be a `|` block. */
  literals: boolean;
}

export const USUAL_LAYOUT: Layout = { mapIndent: 2, listIndent: 2, dashWidth: 2, literals: true };

/** The first map and list that a file nests set the pattern for new ones. */
export function layoutOf(text: string): Layout {
  const mapIndent = /^\w.*:[ \t\r]*\n( {1,8})[^\s#-]/m.exec(text)?.[1]?.length ?? USUAL_LAYOUT.mapIndent;
  const list = /^( *)\w.*:[ \t\r]*\n\1( {0,8})(- {1,7})[^\s#]/m.exec(text);
  return {
    ...USUAL_LAYOUT,
    mapIndent,
    listIndent: list?.[2]?.length ?? mapIndent,
    dashWidth: list?.[3]?.length ?? USUAL_LAYOUT.dashWidth,
  };
}
