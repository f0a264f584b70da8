/** The first few names, and how many more there are. */
export function someOf(names: string[], limit: number = 5): string {
  const more = names.length > limit ? ` and ${names.length - limit} more` : "";
  return names.slice(0, limit).join(", ") + more;
}
