// Whether text speaks of a time, a limit or a number of runs. A false alarm costs one turn of the model, while a miss
// makes a loop that the user did not ask for, so doubt counts as yes.

const oneOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;

const NUMBER_WORD =
  oneOf(`one two three four five six seven eight nine ten eleven twelve (?:thir|four|fif|six|seven|eigh|nine)teen
  (?:twen|thir|for|fif|six|seven|eigh|nine)ty hundred thousand dozen`);
const NUMBER = String.raw`(?:\d+(?:[.,]\d+)?|${NUMBER_WORD})`;
const AMOUNT = `(?:${NUMBER}|few|couple(?: of)?|several|some|many|multiple)`;
const UNIT = oneOf(
  "seconds? secs? minutes? mins? mns? hours? hrs? days? nights? weeks? wks? fortnights? months? years?",
);
const SPAN = String.raw`(?:\d+(?:\.\d+)?[ -]?(?:[smhdw]|${UNIT})(?:\d+[a-z]*)*|${AMOUNT}[ -](?:more )?${UNIT})`;
const DAY = oneOf("(?:mon|tues|wednes|thurs|fri|satur|sun|week|work)days? weekends? weeknights?");
const SHORT_DAY = oneOf("mon tues? wed thu thurs? fri sat sun");
const MONTH =
  oneOf(`jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sept?(?:ember)? oct(?:ober)?
  nov(?:ember)? dec(?:ember)?`);
const PART_OF_DAY = oneOf(
  "mornings? afternoons? evenings? nights? lunch(?:time)? dinner breakfast dawn dusk sunrise sunset bedtime",
);
const MOMENT = oneOf("today tonight tonite tomorrow tomorow tmrw? noon midday midnight overnight eod eow o'?clock");
const HOW_OFTEN = oneOf(`(?:bi|semi|half)?-?(?:minute|hour|dai|night|week|fortnight|month|quarter|year|annual)ly
  every(?:day|hour|minute|night|week)`);
const NOW_AND_THEN =
  oneOf(`periodic(?:ally)? regularly occasionally frequently repeatedly continuously continually constantly
  forever indefinitely twice thrice whenever`);
const CLOCK = String.raw`(?:\d{1,2}(?:[:.]\d\d)? ?[ap]\.?m|(?<!\w:)\d{1,2}:\d\d(?::\d\d)?)`;
const RUNS = oneOf(
  "times? runs? iterations? rounds? goes shots tries attempts? retries passes loops? cycles? fires? ticks? repeats? repetitions? reps turns? wakes? checks? polls?",
);
/** What may follow a number that counts no things, as in "at 9 and…" but not in "at 9 files". */
const NO_NOUN = String.raw`(?=$|[^\w ]| (?:and|or|then|to|on|in|at|if|sharp|please|max)\b)`;

const TIME_PHRASES = [
  SPAN,
  CLOCK,
  DAY,
  MOMENT,
  HOW_OFTEN,
  NOW_AND_THEN,
  String.raw`remind me (?:in|at) ~?${NUMBER}|quarter[ -]hours?|\d+ ?(?:minut|segund|sekund|second|stunde|heure|hora|ore\b|uur\b)\w*`,
  String.raw`\d{4}-\d\d-\d\d(?:t\S+)?|${MONTH} \d{1,2}(?:st|nd|rd|th)?|\d{1,2}(?:st|nd|rd|th)? (?:of )?${MONTH}`,
  String.raw`(?:on|by|until|till) (?:the \d{1,2}(?:st|nd|rd|th)${NO_NOUN}|\d{1,2}/\d{1,2})`,
  `${SHORT_DAY} ?(?:[-,/&]|to|and|through) ?${SHORT_DAY}`,
  `(?:every|each|on|next|this|by|until|till|except) ${SHORT_DAY}`,
  `(?:every|each|per|next|all|this|an?|half|half an?|other)[ -](?:(?:other|single|business|work|working|full|quarter|second|third|half) )?(?!second )(?:${UNIT}|${PART_OF_DAY})`,
  `(?:every|each|per|in a|for a) second|every (?:quarter|so often|now and|once in)|(?:every|each|any) ?time`,
  `(?:at|in the|after|before|until|till|by|during|over|through the|around) ${PART_OF_DAY}|mornings|evenings|afternoons|nights`,
  `(?:of|on|past|throughout|during) (?:the )?(?:hour|day|week|month|quarter)|(?:for|in) (?:the next )?(?:hours|days|weeks)`,
  `(?:business|work|working|office|market) (?:hours|days)|(?:half|quarter) (?:past|to)|and a half`,
  `(?!each one)(?:every|each|at|in|by|until|till|around|before|after|for) ~?${NUMBER}${NO_NOUN}|(?:at|around) \\d{1,2}(?! \\w+s\\b)|at :\\d\\d`,
  String.raw`(?:every|each|in|q) ?~?\d+(?:-\d+)?(?:[a-z]+| (?:mi|se|ho)[a-z]{1,5}(?= ?$))|every ${NUMBER} (?:mi[nu]|sec|hou)\w*`,
  `(?:in|for|after) a (?:little )?(?:while|bit|moment)|from (?:now|time to time)|now and (?:then|again)|later|shortly|intervals?${NO_NOUN}`,
  `${AMOUNT} (?:more )?${RUNS}|\\d+ ?[x×]|[x×] ?\\d+|one[ -](?:off|shot)|(?:just|only) once|once (?:more|only)|once${NO_NOUN}`,
  `(?:max|maximum|at most|up to|no more than|limit|limit to|repeat|cap at)(?: of)?[ :=]*${NUMBER}${NO_NOUN}|${NUMBER} (?:max|at most)`,
  String.raw`(?:max[-_ ]?${RUNS}|--(?:every|interval|times|count|max|until))[ :=]*\d+|(?:stop|give up|quit) after`,
  "(?:on|upon) (?:every|each|any) (?:file )?(?:save|commit|push|change|edit|build|deploy|merge|failure|error)",
  String.raw`\*/\d+|[\d*]\S* \* \*|@(?:hourly|daily|weekly|monthly|yearly|annually|midnight|every|reboot)`,
];
/** A word counts only where it stands alone, and not as a part of a path, a name or a possessive. */
const alone = (pattern: string): RegExp => new RegExp(String.raw`(?<![\w/.#$-])(?:${pattern})(?![\w/]|[-.'’]\w)`, "i");
const TIME_PHRASE = alone(`(?:\\d+-)?(?:${TIME_PHRASES.join("|")})`);
/** It needs a time, but adds nothing to a trigger that gives one. */
const REMINDER = alone(String.raw`remind\s+me`);

/** Time words that describe a thing, as in "the nightly build" and "the last 10 minutes", and say nothing of the loop. */
const DESCRIPTION = new RegExp(
  String.raw`\b(?:(?:the|an?|my|our|your|its) ${HOW_OFTEN} (?!basis|schedule|cadence|interval)|(?:last|past|previous|older than) ${SPAN}\b|${SPAN} (?:ago|old)\b)`,
  "gi",
);
const OPENS_WITH_TIME = new RegExp(
  String.raw`^(?:[~.]?\d|\* [\d*]|cron\b|pt\d|(?:every|each|at|in|for) ${NUMBER}(?! \w+s\b)\b|(?:when|once|after|as soon as)\b|on \w+:\w)`,
  "i",
);
const CRON_FIELD = String.raw`(?:(?:[\d*?]+|${SHORT_DAY}|${MONTH}(?=[,-])|l\b)[lw]?(?:[,/#-]\w+)*)`;
const ZONE = oneOf(
  "utc(?:[+-]\\d+)? gmt(?:[+-]\\d+)? z [ecmp][sd]?t cest? cet bst ist jst ae[sd]t eastern central pacific (?:local|my|our|uk|us|london|berlin|tokyo)\\stime (?:europe|america|asia|africa|australia)/\\w+",
);
const GOES_ON = new RegExp(
  String.raw`^\W*(?:${UNIT}|${PART_OF_DAY}|${SHORT_DAY}|${ZONE}|(?:or|and|to|for|at) ${NUMBER}|or so|after|before|from|starting|once|max|ago|[ap]\.?m)(?![\w/-])`,
  "i",
);
const LIMIT = alone(
  "until|till|til|unless|while|during|as long as|(?:then|and) stop|stop(?:ping)? (?:when|once|if|at|on)|(?:quit|cancel|exit|end|finish|give up)(?: it| this| the loop)? (?:when|once|if|at|on|after)|starting|at most$|at least$",
);

const NAME_TIME = `(?:${SPAN}|${CLOCK}|${UNIT}|${DAY}|${SHORT_DAY}|${PART_OF_DAY}|${MOMENT}|${HOW_OFTEN}|${NOW_AND_THEN}|pt?\\d\\w+|now|once|later|soon|asap|immediately|always|never|interval|cron)`;
const NAME_FILLER = `(?:${NUMBER}|${oneOf("every each in at on after for per an? half other next this to and schedule timer? delay repeat")})`;
const TIME_AS_NAME = new RegExp(
  `^(?:${NAME_FILLER} ){0,4}(?:every|each)?${NAME_TIME}(?: (?:${NAME_TIME}|${NAME_FILLER})){0,6}$|^(?:${NAME_FILLER} )+\\d+$`,
  "i",
);

/** For text in which no trigger was found. */
export function speaksOfTime(text: string): boolean {
  return OPENS_WITH_TIME.test(text) || REMINDER.test(text) || hasTimePhrase(text);
}

/** For the prompt beside a trigger: whether it has more to say on when the loop fires, or on when it ends. */
export function addsToTrigger(prompt: string): boolean {
  return GOES_ON.test(prompt) || LIMIT.test(prompt) || hasTimePhrase(prompt);
}

export function startsWithCronField(text: string): boolean {
  return new RegExp(`^${CRON_FIELD}(?:\\s|$)`, "i").test(text);
}

/** Whether one word has nothing but a time in it, as "every-5m" and "mon-fri" have, and "nightly:done" has not. */
export function isTimeAsName(name: string): boolean {
  return TIME_AS_NAME.test(name.replace(/[-_:=@/+]+/g, " "));
}

function hasTimePhrase(text: string): boolean {
  return TIME_PHRASE.test(text.replace(/\s+/g, " ").replace(DESCRIPTION, "some "));
}
