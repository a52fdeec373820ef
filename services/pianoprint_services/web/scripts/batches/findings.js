// What lists and pages say of a batch and its rows.

import { LEVELS } from "../attribute/verdict.js";
import { hasNoPiano } from "../audio/origin.js";
import { h } from "../dom.js";
import { badge } from "../parts/layout.js";
import { capital, moment } from "../wording.js";

/** The server's names for kinds of row, in the order shown. */
export const FILTERS = {
  rows: "All",
  doubts: "Doubted",
  unsure: "Unsure",
  unknown: "Unknown performer",
  unlabelled: "Unlabelled",
  agrees: "Agreed",
  same: "Same performance",
  failed: "Failed",
  waiting: "Not attributed yet",
  no_file: "Rows without a file",
  no_row: "Files without a row",
  undecided: "Undecided",
  decided: "Decided",
};

const STATUSES = { waiting: FILTERS.waiting, failed: FILTERS.failed, "no-file": "No file" };

export const batchTitle = ({ name, created }) => name || `Batch of ${moment(created)}`;
export const rowTitle = ({ file, listed, number }) => file || listed?.file || `Row ${number}`;
export const findingBadge = ({ finding }) => badge(finding, FILTERS[finding]);
export const statusBadge = ({ status }) => badge(status, STATUSES[status]);

export function suggestion({ performer, confidence, input }) {
  if (!performer) return h("span.suggested", hasNoPiano(input?.audio) ? "No piano" : "No name");
  return [h("span.suggested", performer), " ", badge(confidence, LEVELS[confidence].name)];
}

export const decisionBrief = ({ action, performer, rejected, reviewer, time }) => [
  h("p", badge(action, capital(action)), " ", performer ? h("strong", performer) : rejected && h("s", rejected)),
  h("p.note", `${reviewer}, ${moment(time)}`),
];
