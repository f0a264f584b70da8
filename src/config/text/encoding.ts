import { decodeText, type Encoding, encodeText } from "../../files/text.ts";
import type { Fault } from "../problems.ts";

export interface Decoded {
  text: string;
  encoding: Encoding;
  fault?: Fault & { offset: number };
}

// The noncharacters are kept free for masking variables.
// oxlint-disable-next-line no-control-regex
const NOT_TEXT = /[\x00-\x08\x0b\x0c\x0e-\x1f\uFDD0-\uFDEF]/;

/** YAML's rule for a file with no byte order mark: it starts in ASCII, so a zero byte gives UTF-16 away. */
function unmarkedEncoding([first, second]: Uint8Array): Encoding["name"] {
  if (first && second === 0) return "utf-16le";
  return first === 0 && second ? "utf-16be" : "utf-8";
}

export function decodeYaml(bytes: Uint8Array): Decoded {
  const { text, encoding } = decodeText(bytes, unmarkedEncoding(bytes));
  const notText = (offset: number, cause: string): Decoded => {
    const message = `The file ${cause}. Save it as UTF-8 YAML or JSON.`;
    return { text, encoding, fault: { code: "not-text", offset, message } };
  };
  const control = text.search(NOT_TEXT);
  if (control !== -1) return notText(control, "has a control character or is not text");

  const replaced = text.indexOf("\uFFFD");
  if (replaced === -1 || Buffer.compare(encodeText(text, encoding), bytes) === 0) return { text, encoding };
  if (encoding.name === "utf-8") return notText(replaced, "has a byte that is not UTF-8");
  const isCutOff = replaced === text.length - 1;
  return notText(replaced, `${isCutOff ? "ends in the middle" : "has half"} of a UTF-16 character`);
}
