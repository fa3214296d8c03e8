// Text after /loop that is nearly something else. Taken for a goal it would start at once, so it is refused instead.

const DAY = "(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week)days?|weekends?)";
const PERIOD = `(?:${DAY}|second|minute|hour|day|week|month|year|morning|afternoon|evening|night|half|other|few|couple)`;
const UNIT = String.raw`(?:sec|min|mn|hou|hr|day|week|month|year)\p{L}*`;
const HOW_OFTEN = "(?:hourly|daily|everyday|nightly|weekly|monthly)";
const WHEN = [
  String.raw`(?:every|each|at)\s+[\d:]`,
  String.raw`(?:every|each|next)\s+${PERIOD}\b`,
  String.raw`on\s+${DAY}\b`,
  String.raw`(?:tomorrow|tonight)(?:\s|$)`,
];
const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join("|")})`, "iu");

/** `every monday review`, `in half an hour look`, `0 9 * * review`. */
export const STARTS_LIKE_TIME = anyOf(
  ...WHEN,
  String.raw`[\d*]|cron:|@(?:hour|dai|week|month|year|annual|midnight)`,
  String.raw`in\s+(?:\d|(?:an?|one|two|five|ten|half an?|a few)\s+${UNIT})`,
  String.raw`(?:${HOW_OFTEN}|${DAY})(?:\s|$)`,
);

/** What follows a trigger and was meant as a part of it: a sixth cron field, or the `at 9am` of `every day at 9am`. */
export const REST_OF_A_TIME = anyOf(...WHEN.map((pattern) => String.raw`${pattern}\S*`), String.raw`[*?](?=\s|$)`);

/** `every 5`, `every day at 9am`; but not `every 5 files`. */
export const ENDS_LIKE_TIME = anyOf(
  String.raw`every\s+(?:[\d.]+(?:\p{L}*|\s+\p{L}|\s+${UNIT})|(?:\w+\s+)?${PERIOD}s?)(?:\s+(?:at|on)\s+\S+(?:\s?[ap]m)?)*$`,
);

/** `build:done inspect it`, without the word `event`. */
export const STARTS_LIKE_EVENT = anyOf("event$", String.raw`(?!cron:)[a-z]+:[a-z_]+(?:\s|$)`);

const VERB = "(?:pause|resume|stop|delete|cancel|clear|remove|rm|kill)";

/** `cancel 2`, `stop #1 now`, `stop every loop`; but not `stop the tests from flaking`. */
export const STARTS_LIKE_VERB = anyOf(
  String.raw`${VERB}(?:\s+(?:all|one|two|three|it|\d+))?(?:\s+(?:now|please))?\W*$`,
  String.raw`${VERB}\s+(?:#|loop\s+#?)\d`,
  String.raw`${VERB}\s+(?:(?:every|the|this|that|my|all)\s+)+loops?\W*$`,
);
