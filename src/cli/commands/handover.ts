import { handOverFromTerraform } from "../../engine/handover.ts";
import { STANDARD_INPUT } from "../../engine/read-sources.ts";
import type { Handover } from "../../handover/terraform.ts";
import { Failure } from "../../model/failure.ts";
import { countOf } from "../../model/words.ts";
import { terminalText } from "../../report/escape.ts";
import { renderErrorsText, renderFindingsText, type TextOptions } from "../../report/findings.ts";
import { EXIT } from "../exit-codes.ts";
import type { InputFlags, OutputFlags } from "../flags.ts";
import { readConfigFiles } from "../input.ts";
import { printJson, textOptions } from "../print.ts";

export type HandoverFlags = InputFlags & OutputFlags;

function summary({ clusters }: Handover, options: TextOptions): string {
  const parts = clusters.map(({ name, region, resources, findings }) => {
    const head = `${name} (${region}): Terraform is to forget ${countOf(resources.length, "resource")}.`;
    return `${terminalText(head)}\n${renderFindingsText(findings, options)}`;
  });
  return parts.join("");
}

export async function handoverCommand(flags: HandoverFlags, state: string): Promise<number> {
  const isPiped = state === "-";
  if (isPiped && flags.configFile?.includes("-"))
    throw new Failure("usage", "Standard input can give the state or the file, not both.");
  const input = await readConfigFiles(flags);
  const handover = await handOverFromTerraform(
    input,
    isPiped ? STANDARD_INPUT : state,
    isPiped ? process.stdin : state,
  );
  const options = textOptions(flags, process.stderr);
  if (flags.output === "json") printJson(handover);
  else {
    process.stdout.write(handover.blocks);
    process.stderr.write(summary(handover, options));
  }
  process.stderr.write(renderErrorsText(handover.errors, options));
  return handover.errors.length > 0 ? EXIT.failed : EXIT.ok;
}
