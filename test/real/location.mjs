import { homedir } from "node:os";
import { join } from "node:path";

/** The conda environment that holds the real programs. */
export const REAL_PARTS = join(
  process.env.XDG_CACHE_HOME || join(homedir(), ".cache"),
  "idrecon",
  "real-parts",
);

/** Terraform and its AWS provider are over a gigabyte, so a change to the other programs leaves them alone. */
export const TERRAFORM_PARTS = join(REAL_PARTS, "..", "terraform");
