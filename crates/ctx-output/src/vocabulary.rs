//! The words that tools and harnesses use. Spaces divide a list's entries, or commas where an entry
//! may hold a space.

/// Whether a word is in a list that spaces divide.
pub(crate) fn has(list: &str, word: &str) -> bool {
    let (list, word) = (list.as_bytes(), word.as_bytes());
    let stands_at = |at: usize| {
        (at == 0 || list[at - 1] == b' ')
            && list.get(at + word.len()).is_none_or(|byte| *byte == b' ')
            && list[at..].starts_with(word)
    };
    word.first().is_some_and(|first| memchr::memchr_iter(*first, list).any(stands_at))
        && !word.contains(&b' ')
}

/// Whether a text opens with an entry of a list that commas divide, in any case.
pub(crate) fn opens_with(text: &str, list: &str) -> bool {
    let opens = |entry: &[u8]| {
        text.as_bytes().get(..entry.len()).is_some_and(|head| head.eq_ignore_ascii_case(entry))
    };
    list.as_bytes().split(|byte| *byte == b',').any(opens)
}

// Lines of output.

pub(crate) const FAILURES: &str = "error,errors,errno,err!,fatal,fail,fails,failed,failing,failure,\
    failures,exception,panic,panicked,traceback,assertion,critical,severe,abort,aborted,killed,\
    crashed,segfault,segmentation fault,core dumped,denied,refused,rejected,forbidden,unauthorized,\
    timed out,not found,no such,not ok,cannot,can't,could not,couldn't,unable to,\
    undefined reference,out of memory,caused by,crashloopbackoff,imagepullbackoff,errimagepull,\
    oomkilled,evicted,notready,unhealthy,unreachable,merge conflict,reset by peer,broken pipe,\
    quota exceeded,no space left,service unavailable,bad gateway,✗,✘,✕,✖,❌,\
    fehler,fehlgeschlagen,erreur,échec,Échec,échoué,errore,erro,fallo,falló,falha,falhou,\
    ошибка,Ошибка,ОШИБКА,не удалось,Не удалось,错误,錯誤,失败,失敗,エラー,오류,실패";

/// Marks that report a failure only where they open a line.
pub(crate) const FAILURE_BULLETS: [&str; 5] = ["E  ", "E: ", "● ", "× ", "CONFLICT "];

/// First words that report a failure even among code.
pub(crate) const FAILURE_LABELS: &str = "E FAILED FAIL FAIL: ERROR ERROR: error: fatal: Traceback";

/// How a failure's details open.
pub(crate) const DETAILS: &str = "expect,received,actual,got ,got:,want,left:,right:,but was,\
    but got,assert,help:,hint:,note:,= help,= note,reason:,detail:";

pub(crate) const WARNINGS: &str = "warn,warning,warnings,deprecated";

/// How a harness or a tool says that there is more, or how a command ended.
pub(crate) const NOTICES: &str = "truncated,truncating,omitted,elided,clipped,snipped,too large,\
    too long,full output,saved to,written to,more lines,more results,more matches,more rows,\
    lines hidden,not shown,showing,next page,limit reached,exit code,exit status,exited with,\
    returncode,still running,interrupted,the same at";

/// What totals count. Each follows a number.
pub(crate) const TALLIES: &str = "passed,passing,skipped,pending,ignored,tests,examples,problems,\
    problem,issues,vulnerabilities,total,rows,files changed,file changed,to add,to destroy";

pub(crate) const TOTAL_LABELS: &str = "total,summary:,tests:,tests run:,test result:,result:,plan:";

/// Words with which a check of any kind passes.
pub(crate) const PASSES: &str = "ok OK PASSED PASS PASS: ✓ ✔ √";

pub(crate) const ROUTINE_LEVELS: &str = "INFO DEBUG TRACE Info info debug level=info";

/// How builds and package managers open their steps. Any word in "-ing" would not do: "Missing".
pub(crate) const STEPS: &str = "Get Hit Requirement Downloaded Adding Building Checking Collecting \
    Compiling Copying Creating Downloading Extracting Fetching Generating Installing Linking \
    Loading Preparing Processing Pulling Reading Resolving Running Scanning Selecting Setting \
    Testing Unpacking Updating Using Verifying Writing";

/// Directories that hold other people's code.
pub(crate) const LIBRARY_DIRECTORIES: [&str; 6] =
    ["node_modules", "-packages", "/gems/", "/vendor/", "/.cargo/", "/lib/python"];

/// Keys that say which record this is.
pub(crate) const IDENTITY_KEYS: [&str; 8] =
    ["name", "kind", "id", "title", "host", "hostname", "file", "package"];

/// Words that open a definition.
pub(crate) const DEFINITIONS: &str = "def class fn pub pub(crate) func function struct enum trait \
    impl interface type async export public private protected module static";

/// Extensions of files that hold what a program printed, and not source or documents.
pub(crate) const OUTPUT_EXTENSIONS: &str = "log out output err txt csv tsv jsonl ndjson diff patch";

// Instructions.

/// Words in the name of a tool that asks a person or loads instructions.
pub(crate) const INSTRUCTING_TOOLS: &str = "ask human question questions clarify clarification \
    elicit approval approve confirm confirmation permission feedback skill skills rule rules \
    instruction instructions guideline guidelines playbook runbook";

/// Parts of the path of a file of instructions.
pub(crate) const INSTRUCTION_PATHS: &str = "agents.md,agent.md,claude.md,claude.local.md,gemini.md,\
    qwen.md,skill.md,conventions.md,contributing.md,guidelines.md,instructions.md,rules.md,\
    .prompt.md,.mdc,.cursorrules,.clinerules,.windsurfrules,.goosehints,/steering/,/microagents/,\
    warp.md,constitution.md";

/// Directories whose Markdown files are instructions.
pub(crate) const INSTRUCTION_DIRECTORIES: &str = "rules skills instructions commands prompts";

/// Words with which harnesses pass on, inside a result, what the user said.
pub(crate) const RELAYS: &str = "user said,user says,user has,user answered,user replied,\
    user responded,user provided,user feedback,user approved,user denied,user rejected,\
    user declined,user wants,user doesn't,user chose,user selected,approved by,approved with,\
    approved on,on condition,<feedback>,<user_message>,<skill,<instructions";

/// What harnesses call the user, in a line that introduces the user's words.
pub(crate) const USER_NAMES: &str =
    "user,nutzer,utilisateur,usuario,usuário,ользовател,用户,ユーザー,사용자";

// Calls.

pub(crate) const COMMAND_KEYS: &str =
    "command commands cmd script code input keystrokes keys chars stdin args argv commandline";
pub(crate) const PATH_KEYS: &str = "path paths file files filename filenames filepath pathname uri";
pub(crate) const WRITE_KEYS: &str = "content contents old new edits patch diff replace replacement";
pub(crate) const SEARCH_KEYS: &str = "pattern query regex glob";
pub(crate) const READ_VERBS: &str = "read view cat open show load download content contents";
pub(crate) const OTHER_VERBS: &str = "run exec execute test tests lint build compile list ls search \
    grep find glob delete remove move write create edit update upload diff";

// Commands.

/// Programs that print a file's lines as they are, and whose name is rarely anything else.
pub(crate) const PRINTERS: &str =
    "cat head tail sed nl less bat batcat awk gawk get-content tac zcat bzcat xzcat zless";

/// The same, with names that are ordinary words among another program's arguments.
pub(crate) const PLAIN_NAMED_PRINTERS: &str = "more type open view gc pr";

pub(crate) const SEARCHERS: &str = "grep egrep fgrep rg ag ack findstr select-string";

pub(crate) const FETCHERS: &str = "curl wget http xh iwr irm invoke-webrequest invoke-restmethod";

/// Words with which any program is told to print the file that it is given.
pub(crate) const PRINT_VERBS: &str = "show view read print -";

/// Programs whose arguments are only words, whatever they say.
pub(crate) const TALKERS: &str = "echo printf write-host write-output which man apt apt-get brew";

/// Programs that print something other than the files that they are given.
pub(crate) const WORKERS: &str = "cd pushd source . export test [ [[ for if ls ll dir tree du df \
    stat file wc find fd sort uniq jq yq cp mv rm ln mkdir touch chmod chown tee diff cmp patch \
    md5sum sha1sum sha256sum git make cmake ninja bazel cc gcc g++ clang clang++ rustc cargo go \
    gofmt java javac mvn gradle gradlew dotnet python pytest tox pip uv poetry ruff mypy flake8 \
    pylint black node npm npx pnpm yarn bun deno tsc jest vitest mocha eslint ruby bundle rspec \
    php perl bash sh zsh psql mysql sqlite kubectl helm docker terraform ansible-playbook \
    measure-object get-childitem";

/// How programs read a file, and how they print.
pub(crate) const READ_CALLS: &str = ".read(),.read_text(,.readlines(),readFile,readTextFile,\
    ReadAllText,ReadAllLines,ReadFile(,File.read,file_get_contents,read_to_string,in open(,\
    print(*open(,.dumps(json.load(,.read_file(,Bun.file(";
pub(crate) const PRINT_CALLS: &str =
    "print,console.log,stdout,text(,puts,echo,Write,::ReadAll,node -p";

/// Extensions of text files that an agent may fetch in order to edit or quote them.
pub(crate) const TEXT_EXTENSIONS: &str = "json jsonc jsonl yaml yml toml xml ini cfg conf env lock \
    md rst txt csv tsv log sql sh ps1 py js mjs jsx ts tsx go rs java kt c h cc cpp hpp cs rb php \
    swift css tf proto properties gradle ipynb svg";

// Observations.

/// Tags that harnesses wrap results in.
pub(crate) const RESULT_TAGS: &str = "returncode exit_code output stdout stderr observation result \
    tool_response tool_result tool_output function_result function_results function_response \
    execution_result command_output";

/// Labels that harnesses put ahead of results. People write the vaguer "Output:" too.
pub(crate) const RESULT_LABELS: &str = "observation:,observation :,execution result,tool result,\
    tool output,tool response,function result,function output,command output:,code output:,\
    exitcode:,exit code:,```output,```tool_output";

/// Tags in which harnesses pass on what the user said.
pub(crate) const USER_TAGS: &str = "<feedback> <user_message> <answer> <task> <user_query>";
