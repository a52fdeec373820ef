// What lists and pages say of any job.

import { capital } from "../wording.js";

export const isLive = ({ state }) => state === "queued" || state === "running";

export const jobTitle = ({ kind, request }) => [capital(kind), request.name].filter(Boolean).join(": ");
