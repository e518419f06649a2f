import { readSettingsFile } from "../../../config/file.ts";
import { parseSite } from "../../../contract/site.ts";
import { messageOf } from "../../../support/log.ts";
import { usage } from "../failure.ts";

function site(text: string, where: string): string {
  try {
    return parseSite(text);
  } catch (error) {
    throw usage(`${where}: ${messageOf(error)}`);
  }
}

function sitesIn(path: string): string[] {
  let text: string | null;
  try {
    text = readSettingsFile(path);
  } catch (error) {
    throw usage(`cannot read --allow-sites-file ${messageOf(error).replace(/^cannot read /, "")}`);
  }
  if (text === null) throw usage(`cannot read --allow-sites-file ${path}: there is no such file`);
  return text.split("\n").flatMap((line, at) => {
    const entry = line.replace(/#.*/s, "").trim();
    return entry ? [site(entry, `${path}, line ${at + 1}`)] : [];
  });
}

/** As `host:port`: the flags' sites first, then the files', each once. */
export function allowedSites(flags: string[] = [], files: string[] = []): string[] {
  return [...new Set([...flags.map((text) => site(text, "--allow-site")), ...files.flatMap(sitesIn)])];
}
