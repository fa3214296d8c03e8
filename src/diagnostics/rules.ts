// How diagnostics look. No rule is about one tool: to cover another, add the shape of its lines here, and its log to
// test/fixtures/failures. Rules see a line without its prefix, and at most its first LONGEST_JUDGED_LINE characters.

export const LONGEST_JUDGED_LINE = 400;

/** What a log collector puts before each line: a service's name, a tag, a task, or a build step. */
export const SOURCE_PREFIX =
  /^(?:[A-Za-z][\w.-]{0,60} +\|(?: |$)|\[(?!(?:error|fatal|warn(?:ing)?|info|debug|signal|cause|!|\w*_error)[\] ])[\w @/.:-]{1,60}\](?: |$)|[@\w/.-]{1,60}:[a-z][\w:-]{0,30}:(?: |$)|#\d+(?= \d+\.\d))/i;
export const TIME_PREFIX =
  /^(?:\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| [AP]M)?\]?| \d+\.\d+)(?: |$)/;

/** A file with a line in it: `a.c:3:14`, `a.ts(1,14)`, `"a.py", line 3`, `a.pl line 3`, `A.java:[3,5]`. */
export const PLACE =
  /(?<![\w@./\\-])[\w@./\\-]*[A-Za-z_][\w-]{0,60}\.[A-Za-z]\w{0,7}(?::\d+(?::\d+)?|\(\d+(?:, ?\d+)?\)|:\[\d+,\d+\]|"?[,:]? (?:on )?line:? \d+| \d+:\d+)/;
/** A place in a runtime or a dependency, which is seldom where the mistake is. */
export const LIBRARY_PLACE =
  /node_modules|node:internal|-packages\/|\/usr\/(?:lib|include|share|local)|java\.base\/|\/rustc\/|\.cargo\/|\/gems\/|\/vendor\/|<frozen |org\.junit/;

/** The start of something that is no error, and no part of one. These outrank all other rules. */
export const ORDINARY = [
  /^\s*\[?(?:INFO|DEBUG|TRACE|NOTICE|WARN(?:ING)?)\b/,
  /^\s*\[?(?:info|debug|warn)(?:\]|:? )|\blevel"?[=:] ?"?(?:info|debug|warn)/,
  /^\s*(?:\S+:? )?(?:- )?(?:\w*[Ww]arning|WARN(?:ING)?)(?:\[[\w-]+\]| [A-Z]+\d+| \d+(?: \[[\w-]+\])?| \([\w-]+\))?:/,
  /^\s*\d+:\d+\s+warning\b|^\s*(?:npm warn|w: |▲|⚠|CMake (?:Deprecation )?Warning|(?:PHP )?(?:Deprecated|Notice|Warning):)/,
  /^\s*(?:[✓✔√]|PASS\b|ok\b|--- (?:PASS|SKIP)|=== (?:RUN|CONT|PAUSE))|\bPASSED\b|\.\.\. (?:ok|skipped|ignored)\b/,
  /^\s*(?:Compiling|Checking|Building|Downloading|Downloaded|Finished|Running|Installing) /,
  /^\s*(?:GET|POST|PUT|PATCH|DELETE|HEAD) \//,
];

/**
 * - `cause`: says what is wrong.
 * - `report`: opens a failed test's report, which can be laid out in any way.
 * - `failure`: says that something has failed.
 * - `hint`: may be either, or only a summary.
 */
export type Kind = "cause" | "report" | "failure" | "hint";

export const EXCEPTION =
  /^\s*(?:Uncaught |Caused by: |Exception in thread "[^"]*" |E +|\*\* \()?(?:[\w$]+(?:\.|::|\\))*(?:[A-Z][\w$]*)?(?:Error|Exception|Failure)(?: \[[\w-]+\])?(?:[:)]|$)/;

/** The first lines of errors. The first rule that fits decides. */
export const HEADS: [Kind, RegExp][] = [
  // Summaries, which repeat that there was an error.
  ["hint", /^\s*(?:\S+: )?(?:\*\*\* |error: (?:aborting|could not compile|test failed|ld returned|linker command))/],
  ["hint", /^\s*(?:npm (?:error|ERR!)|ELIFECYCLE|error Command failed|FAIL(?:ED)?\s*$|FAILED \()/],
  // Failed tests.
  ["report", /^_{3,} .+ _{3,}$|^---- .+ (?:stdout|stderr) ----$|^\s*● (?!Console)|^\s*\d+\) (?:Failure|Error):/],
  [
    "report",
    /^\s*not ok\b(?!.*# (?:TODO|SKIP))|^\s*--- FAIL|^\s*#\s+Failed test|^(?:FAIL|ERROR): \w+ \(|^ FAIL {2}\S|^\s+Failed \S+ \[/,
  ],
  // Traces.
  ["cause", /^\s*(?:Traceback \(most recent|panic: |fatal error: |thread .* panicked at|Unhandled [Ee]xception)/],
  ["cause", EXCEPTION],
  ["cause", /^\*\* \(\w|^\* What went wrong:|^\S+:\d+:\d+ \S+ .*━━|^\[error\] \S|^Error in .* :|^[│|] Error: /],
  ["cause", /^\S+:\d+:in .*\([\w:]+\)$/],
  // A severity, after a place or a program's name, or at the start.
  [
    "cause",
    /^\s*(?:\S.{0,200}?[:)-] +)?(?:[Ff]atal |[Ss]yntax |[Pp]arse )?[Ee]rror(?:\[[\w-]+\]| [A-Z]+\d+| \(.{1,30}\))?:/,
  ],
  [
    "cause",
    /^\s*\d+:\d+\s+error\s|^\s*[✘✖×x] \[ERROR\]|^\s*\[!\] |^ERROR(?:\[\w+\])? in |^\S*(?:CMake|PHP) (?:Fatal |Parse )?[Ee]rror\b|^e: /,
  ],
  ["cause", /^\S+:\d+(?::\d+)?:? (?:ERROR:|[EF]\d{3,4}\b)|^\[ERROR\] \S+:\[?\d|^\s*\^-*\^? SC\d+ \(error\)/],
  ["cause", /\b(?:undefined (?:reference to|symbol)|multiple definition of|Segmentation fault|AddressSanitizer:)/],
  ["cause", /^\S+: (?:line )?\d+: .*(?:not found|No such file|Permission denied|unbound variable|syntax error)/],
  ["report", /^\s*\d+\) \S|^\s*(?:Failure|Error):$/],
  ["failure", /^\s*(?:\[?(?:ERROR|FATAL|CRITICAL|SEVERE|FAIL(?:ED|URE)?)\b|[✗✘✖✕×] |[Ff]atal: |E: |error )/],
  ["failure", /\s(?:FAILED|FAIL|ERROR)(?:\s+\[ *\d+%\])?$|\blevel"?[=:] ?"?(?:error|fatal)|^\S+ +(?:ERROR|FATAL)\b/],
  [
    "failure",
    /: (?:command not found|No such file or directory|Permission denied)$|^\S+: cannot |\bAssertion .*failed/,
  ],
  // Some compilers and linters name no severity at all.
  ["failure", /^(?:\S+: )?\S+\.\w+:\d+(?::\d+)?: (?!note|remark|required|In |[WCRI]\d{3})\S|\bat \S+ line \d+[.,]/],
  ["hint", /^\S+\.\w+:\d+(?::\d+)?: [WCRI]\d{3}|^\s*\^-*\^? SC\d+ /],
  ["failure", /^[A-Z]{1,4}\d{3,4} (?:\[\*\] )?[A-Z`]|^! [A-Z]/],
  ["hint", /^\s*(?:[\w-]+:? ){0,3}(?:[Ff]ailed|[Cc]annot|[Cc]ould not|[Uu]nable to) /],
];

/** Every line that fits one of the heads holds one of these. They are searched for in raw bytes too, as Latin-1. */
export const CUES =
  /rror(?!s)|ERR|went wrong|━━|\*\* \(|^[A-Z]{1,4}\d{3}|^! |FAIL|[Ff]ail|[Ff]atal|FATAL|CRITICAL|SEVERE|xception|panic|Traceback|not ok|not found|annot |ould not|nable to|denied|No such|unbound|undefined |multiple def|Segmentation|Sanitizer|ELIFECYCLE|\*\*\* |___ | ----|\[!\]|SC\d|\d\) |\.\w{1,8}:\d| line \d|^[eE]: |[✗✘✖✕×●]|\xe2[\x9c\x97]|\xc3\x97/m;

/** The starts of the words that nearly every real error has, which can be found far more quickly than all the cues. */
export const STRONG_WORDS = [
  ...["error", "Error", "ERROR", "fatal", "Fatal", "FATAL", "xcept", "panic", "not ok", "d reference"],
  // A colour's sequence ends in m.
  ...["FAILED", "FAILURE", " FAIL", "mFAIL", "FAIL ", "FAIL\t", "FAIL:"],
  ...Array.from("123456789", (digit) => `.go:${digit}`),
];
/** Tried on the few bytes around one of those. */
export const STRONG_CUES = /rror[^s]|RROR|FAIL|xcep|panic|atal|ATAL|not ok|d ref|\.go:/;

/** A numbered line of source. */
export const EXCERPT = /^\s*>?\s*\d+\s*[|│]/;
/** One call in a stack. */
export const FRAME =
  /^\s+(?:at |from |File "|❯ |\.\.\. \d+ |# \S+:\d|\S+:\d+(?::in| \+0x|$)|\d+: \S)|^#\d+ |^[\w./*()[\]{}-]+\(.*\)$|^created by |^\S+:\d+:in /;
/** The marks under a line of source. */
export const UNDERLINE = /^[\s|│]*(?:[~-]*\^[~^-]*|~+)(?: |$)|^\s*[|│]\s+\d$/;

/** Lines that go on with an error, even where they are not indented or follow an empty line. */
export const DETAILS = [
  /^\s*(?:Traceback \(most recent|Caused by\b|Suppressed:|During handling of the|The above exception was|\[cause\])/,
  /^\s*(?:goroutine \d+ .*:$|\[signal |(?:PHP )?[Ss]tack ?(?:back)?trace(?:back)?:|Require stack:|Call Stack)/,
  /^\s+(?:at |from \S+:\d|File "|❯ |\.\.\. \d+ )|^#\d+ /,
  /^\s*>?\s*\d*\s*[|│╷╵]|^\s*(?:-->|┌─|╭─)|^\s+\S+:\d+:\d+:?$|^\.\.\.(?: |$)/,
  /^\s*(?:= )?(?:help|note|hint|Hint|Did you mean)\b|^\S+:\d+(?::\d+)?: +note:/,
  /^\s*(?:\+ Exception Group Traceback|\+-[-+]|─*╯|(?:Plugin|File): )|^\S+:\d+:in [`'][^']*'$/,
  /^\s*[-+]? ?(?:Expected|Received|Actual|expected|actual)\b/,
  UNDERLINE,
];
/** Details only in such a trace: until the end of a Python one, in a goroutine's stack, and in a comparison. */
export const PYTHON_TRACE = /^\s*(?:Traceback \(most recent|File ".*", line \d+)/;
export const GOROUTINE = /^goroutine \d+ /;
export const COMPARISON = /^\s*[-+]+ ?(?:Expected|Received|expected|actual)/;
export const CHANGE = /^[-+ ]/;

/** Lines that a tool prints above an error, to say where it is. */
export const LEADS = [
  /: +(?:required from|In (?:function|member|instantiation|constructor|substitution))|^In file included|: in function /,
  /^\s+\S+_test\.\w+:\d+: /,
  /^thread .* panicked at .*:$|^\S+\.\w+:\d+$/,
  /^(?:test at|File) \S+(?::\d+|, lines? \d)|^In \S+ line \d+:$/,
];

/** The end of a failed test's report. */
export const REPORT_END =
  /^={5,}|^⎯{3,}|^\s*(?:Tests?|Test Suites|Test Files|test result|failures|Finished in|Top \d+ slowest|Ran \d+)\b/;
