const UNIFIED_HEADER = /^--- ([^\t\r\n]+).*\r?\n\+\+\+ ([^\t\r\n]+)/gm;
const GIT_HEADER = /^diff --git ("?a\/[^\r\n]{1,4096}?) ("?b\/[^\r\n]+)/gm;
const NAMED_FILE = /^(?:[ \t]{0,100}\*\*\* (?:(?:Add|Update|Delete) File|Move to):|(?:rename|copy) to) ([^\r\n]+)/gm;

/** Git quotes a name that has unusual characters, and writes their bytes in octal. */
function unquoted(name: string): string {
  if (!/^".*"$/.test(name)) return name;
  const bytes = name.slice(1, -1).replace(
    /\\([0-7]{3})|\\(.)/g,
    (_, octal?: string, letter?: string) => octal ? String.fromCharCode(parseInt(octal, 8)) : letter!,
  );
  return new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
}

/** The files that a unified diff, or a patch of Codex's, names. */
export function pathsIn(diff: string): string[] {
  const pairs = [...diff.matchAll(UNIFIED_HEADER), ...diff.matchAll(GIT_HEADER)].flatMap(([, ...names]) => {
    const files = names.map((name) => unquoted(name.trim()));
    const isGits = files.every((file, at) => file === "/dev/null" || file.startsWith(at === 0 ? "a/" : "b/"));
    return files.filter((file) => file !== "/dev/null").map((file) => isGits ? file.slice(2) : file);
  });
  return [...pairs, ...diff.matchAll(NAMED_FILE).map(([, name]) => unquoted(name!.trim()))];
}
