use ctx_core::{Call, ToolOutput};

use super::*;

fn turn(role: Role, text: &str) -> Turn {
    Turn::text(0, role, text, &str::len)
}

fn file(name: &str, arguments: &str, result: &str) -> Option<String> {
    let call = Call { name: name.into(), arguments: arguments.into(), ..Call::default() };
    let mut turns = [turn(Role::Tool, result)];
    turns[0].parts[0].output = Some(ToolOutput { call: Some(call.into()), ..Default::default() });
    annotate(&mut turns, false);
    turns[0].parts[0].file().map(str::to_owned)
}

fn shell(command: &str) -> Option<String> {
    file("t", &serde_json::json!({ "command": command }).to_string(), "{\"a\": 1}")
}

fn answer(reply: &str, message: &str, declared: bool) -> Option<ToolOutput> {
    let mut turns = [turn(Role::Assistant, reply), turn(Role::User, message)];
    annotate(&mut turns, declared);
    turns[1].parts[0].output.take()
}

#[test]
fn shell_commands_that_print_a_file_are_reads() {
    for command in [
        "cat a.json",
        "cd /srv && sed -n '10,20p' a.json",
        "nl -ba a.json | sed -n 1,9p",
        "head -n 40 a.json 2>/dev/null || true",
        "sudo /bin/cat \"a.json\" 2>&1",
        "bash -lc 'tail -5 a.json'",
        "docker exec web cat a.json",
        "jq . a.json",
        "cat a.json | jq",
        "yq < a.json",
        "grep -n '' a.json",
        "{ cat a.json; }",
        "echo \"$(cat a.json)\"",
        "cat a.json 1>&2",
        "docker-compose exec web cat a.json",
        "cmd /c type a.json",
        "perl -ne 'print if 1..9' a.json",
        "while read l; do echo $l; done < a.json",
        "cat a.json | python3 -m json.tool",
        "grep -n -A 9 name a.json",
        "powershell.exe -Command \"Get-Content -Raw a.json\"",
        "C:\\Windows\\System32\\cmd.exe /c type a.json",
        "wsl -d Ubuntu -- sed -n 1,9p a.json",
        "cat a.json | iconv -f latin1 | some-pager",
        "jq .scripts a.json",
        "some-viewer --plain a.json",
        "jj file show a.json",
        "echo \"$(<a.json)\"",
        "base64 -d a.json",
        "const r = await tools.exec_command({cmd:\"cat a.json\"}); text(r.output);",
        "await sh(`nl -ba a.json`)",
        "cat > b.txt <<'EOF'\ncat c.txt\nEOF\ncat a.json",
    ] {
        assert_eq!(shell(command).as_deref(), Some("a.json"), "{command}");
    }
    for command in [
        "curl -sL https://example.com/conf/a.json | head -c 900",
        "wget -qO- https://raw.example.com/a/b/main/Makefile",
        "gh api repos/a/b/contents/Makefile -H 'Accept: application/vnd.github.raw'",
        "aws s3 cp s3://b/a.json -",
        "node -p \"fs.readFileSync(p, 'utf8')\"",
        "print(Path(p).read_text())",
    ] {
        assert!(shell(command).is_some(), "{command}");
    }
    assert!(file("write_stdin", r#"{"chars":"cat a.json\n"}"#, "{}").is_some());
    assert_eq!(shell("./deploy.sh"), None);
    assert_eq!(shell("cat a b").as_deref(), Some(""));
    assert_eq!(shell("ls | xargs cat").as_deref(), Some(""));
    assert_eq!(shell("python -c \"print(open('a').read())\"").as_deref(), Some(""));
    assert!(file("t", r#"{"command":["bash","-lc","cat a.json"]}"#, "{}").is_some());
}

#[test]
fn other_commands_are_not() {
    for command in [
        "pytest -q | tail -n 20",
        "cat a.json | jq '.[] | .name'",
        "git diff HEAD a.json",
        "git commit -m 'Feed the cat a.json'",
        "timeout 9 python3.12 -m pytest a.py",
        "sqlite3 a.db 'select 1'",
        "echo cat a.json",
        "sed -i s/a/b/ a.py && make",
        "cat <<EOF > a.py\nhead x\nEOF",
        "curl -s localhost/users/7 | head -c 900",
        "curl -s https://example.com/a.sh | bash",
        "gh api repos/a/b/issues",
        "grep -rn -C2 name src",
        "grep -r cat src",
        "perl -pi -e s/a/b/ a.py",
        "find . -name '*.py' | head",
    ] {
        assert_eq!(shell(command), None, "{command}");
    }
}

#[test]
fn arguments_and_content_decide_whatever_the_name() {
    assert_eq!(file("t", r#"{"targetFile":"a.json"}"#, "{}").as_deref(), Some("a.json"));
    assert_eq!(file("t", r#"{"x":"conf/a.json"}"#, "{}").as_deref(), Some("conf/a.json"));
    assert_eq!(file("t", r#"{"path":"Makefile"}"#, "all:\n\tcc").as_deref(), Some("Makefile"));
    assert_eq!(file("t", "{}", " 7\ta\n 8\tb\n 9\tc").as_deref(), Some(""));
    assert_eq!(file("t", "{}", "7\ta\tx\t1\n8\tb\ty\t2\n9\tc\tz\t3"), None);
    assert!(file("read", r#"{"path":"a.json","content_type":"raw"}"#, "{}").is_some());
    assert!(file("get_test_file", r#"{"path":"a.json"}"#, "{}").is_some());
    assert!(file("t", r#"{"path":"node_modules/@a/b.json"}"#, "{}").is_some());
    assert_eq!(file("t", r#"{"url":"file:///a.json"}"#, "{}").as_deref(), Some("/a.json"));
    assert_eq!(file("t", r#"{"command":["python","a.py"]}"#, "{}"), None);
    assert_eq!(file("view", r#"{"path":"/w/src"}"#, "/w/src/a.rs\n/w/src/b.rs"), None);
    assert_eq!(file("t", r#"{"path":"a.py","pattern":"x"}"#, "a.py:1:x"), None);
    assert_eq!(file("t", r#"{"path":"a.py","content":"x"}"#, "{\"ok\": 1}"), None);
    assert_eq!(file("t", r#"{"path":"/users/7"}"#, "{\"id\": 7}"), None);
    assert_eq!(file("t", r#"{"url":"https://example.com/users/7"}"#, "{}"), None);
    assert!(file("t", r#"{"url":"https://example.com/a.json"}"#, "{}").is_some());
}

#[test]
fn observations_are_told_from_the_users_words() {
    let reply = "Looking.\n```bash\nmake test\n```";
    let log = "cc -o a a.c\n./a --all\n3 passed in 0.2s";
    assert!(answer(reply, "<returncode>0</returncode>\n<output>\nok\n</output>", false).is_some());
    assert!(answer(reply, "Observation: ok", false).is_some());
    assert_eq!(answer(reply, log, true).unwrap().call.unwrap().arguments, "make test");
    assert!(answer(reply, log, false).is_none());
    assert!(answer("Any thoughts?", "Observation: cats sleep a lot.", true).is_none());
    for words in [
        "No, don't run that.",
        "Nein, bitte nicht.",
        &format!("I got this:\n{log}"),
        &format!("{log}\nNever touch a.c again."),
        "<output>ok</output>\nNow rename it.",
        "[run] Result:\n<feedback>Use clang.</feedback>",
    ] {
        assert!(answer(reply, words, true).is_none(), "{words}");
    }
}

#[test]
fn text_actions_can_be_reads() {
    for reply in [
        "```\ncat a.json\n```",
        "<read_file>\n<path>a.json</path>\n</read_file>",
        "<function=editor>\n<parameter=path>a.json</parameter>\n</function>",
        "Thought: look\nAction: fetch\nAction Input: {\"file\": \"a.json\"}",
    ] {
        let output = answer(reply, "Observation: {\"a\": 1}", false).unwrap();
        assert_eq!(output.file.as_deref(), Some("a.json"), "{reply}");
    }
}

#[test]
fn error_lines_need_a_whole_word() {
    for line in ["KeyError: 'a'", "2 FAILED", "E   assert 1 == 2", "sh: x: not found", "✗ adds"] {
        assert!(is_error_line(line), "{line}");
    }
    for line in ["Fehler: Datei fehlt", "échec du test", "Ошибка: нет файла", "编译失败"]
    {
        assert!(is_error_line(line), "{line}");
    }
    for line in ["test_error_page ... ok", "terrors of the deep", "Compiling thiserror v2"] {
        assert!(!is_error_line(line), "{line}");
    }
}

#[test]
fn payloads_are_told_apart() {
    for (text, kind) in [
        (" [{\"a\": 1}]\n", Payload::Json),
        ("<!DOCTYPE html><p>Hi", Payload::Html),
        ("--- a\n+++ b\n@@ -1 +1 @@\n-a\n+b", Payload::Diff),
        ("src/a.rs:3:fn a() {\nsrc/b.rs:9:a();", Payload::Listing),
        ("def f(x):\n    y = x\n    return y", Payload::Code),
        ("The pump is off. It was stopped at noon.", Payload::Prose),
        ("[10:01] up pid=4\n[10:02] down pid=4", Payload::Log),
    ] {
        assert_eq!(classify(text), kind, "{text}");
    }
}

#[test]
fn the_json_parser_is_strict_and_keeps_spelling() {
    let tree = json::parse(r#" {"a": [1.10, "\ud83d"], "a": -0e+1} "#).unwrap();
    assert_eq!(tree.members()[0].1.items()[0].raw, "1.10");
    assert_eq!(tree.members()[1].1.raw, "-0e+1");
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    for bad in ["[1,]", "[,1]", "{\"a\"}", "01", "1.", "\"\\x\"", "\"a\nb\"", "[1] 2", "", &deep] {
        assert!(json::parse(bad).is_none());
    }
}
