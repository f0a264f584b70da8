export const RULE_CODES = {
  "bad-rule": "A rule does not compile, costs too much, or has no answer for a grant. Nothing is written.",
  "expired-waiver": "A waiver is past its `until`.",
  rule: "A rule objects to a grant. As a block, only a waiver passes it.",
  "too-many-deletes": "The run would delete more than `--max-deletes` allows. Nothing is written.",
  "unused-waiver": "A waiver lifted nothing in this run; a warning if it never can.",
  waived: "A waiver lifted a rule or a finding.",
};
