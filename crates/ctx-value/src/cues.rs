//! Phrases that show what a sentence is for, in English, German, Spanish, Chinese and Japanese.
//!
//! Each list is split at commas. `^` ties a phrase to the start of a clause. A phrase in a spaced
//! script matches whole words only, unless it ends in `~`.

use std::sync::LazyLock;

use crate::matcher::Matcher;

/// A set of cues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cues(u16);

impl Cues {
    /// From a user: a rule, a requirement, a preference or a correction.
    pub const INSTRUCTION: Self = Self(1);
    /// From the model: a warning, a caveat or a correction.
    pub const CAUTION: Self = Self(2);
    /// Asks for something once.
    pub const REQUEST: Self = Self(4);
    /// Concerns the whole conversation or document.
    pub const BROAD: Self = Self(8);
    /// Picks something out by its position.
    pub const POSITION: Self = Self(16);
    /// Points back at what was just said.
    pub const FOLLOW_UP: Self = Self(32);
    /// From a user: wording that an instruction might have.
    pub const WISH: Self = Self(128);
    /// Asks for a text to be changed or given again.
    pub const REWORK: Self = Self(256);
    /// From the model: a requirement or a condition.
    pub const CONDITION: Self = Self(512);
    /// From the model: what it recommends, or the answer that it arrives at.
    pub const ADVICE: Self = Self(1024);
    /// Closes a reply with an offer or a wish.
    pub const SIGN_OFF: Self = Self(64);

    pub fn with(self, cue: Self) -> Self {
        Self(self.0 | cue.0)
    }

    pub fn has(self, cue: Self) -> bool {
        self.0 & cue.0 != 0
    }
}

const INSTRUCTION: &str = "^always,^never,^don't,^don’t,^dont,^do not,^only,^avoid,^stop,^use,^answer,\
    ^reply,^respond,^speak,^write in,^format,^call me,^address me,^refer to,^act as,^pretend,^assume,\
    ^remember,^note that,^include,^limit,^stick to,^end every,^start every,^begin every,^sign,\
    ^keep your,^keep all,^keep answers,^keep replies,^keep responses,^be brief,^be concise,^no more,^no emoji~,\
    ^actually,^correction,^wait,^ignore,^forget,^you are a,^you are an,^you are my,^you're my,\
    from now on,from here on,going forward,in future,in the future,rest of this,rest of our,\
    throughout,whenever i,whenever you,when i ask,when i say,every time you,each time you,\
    every answer,every reply,every response,each answer,each reply,each response,your answers,\
    your replies,your responses,you always,you never,you only,you must,you should always,\
    you should never,want you to,need you to,like you to,make sure,be sure to,keep in mind,\
    bear in mind,must,mustn't,has to be,needs to be,no more than,no later than,at most,not allowed,\
    requirement~,i prefer,i'd prefer,i would prefer,i'd rather,i meant,i don't want,i do not want,\
    i don't like,i do not like,i don't eat,i dislike,i hate,i can't have,i can't eat,i cannot,allerg~,\
    intoleran~,vegan,vegetarian,my name is,that's wrong,that is wrong,not correct,incorrect,scratch that,\
    you stop,you mind,you avoid,can you not,could you not,can you keep,could you keep,why do you keep,\
    can you use,could you use,can you answer,could you answer,can you reply,could you reply,you call me,\
    ^how about we,^let's use,^let's stick,^switch to,^keep it short,^keep it brief,^be more,^be less,\
    toujours,jamais,désormais,dorénavant,^réponds,^répondez,sempre,d'ora in poi,^rispondi,\
    a partir de agora,^responda,altijd,voortaan,сегда,икогда,тныне,твечай,항상,앞으로,절대,\
    immer,niemals,ab jetzt,ab sofort,von nun an,muss,müssen,darf,dürfen,^antworte~,^verwende~,^benutze~,\
    ^bitte,ich meinte,siempre,nunca,a partir de ahora,de ahora en adelante,debe~,tiene que,^responde,\
    ^usa,^no uses,^no me,prefiero,alérgic~,quise decir,始终,总是,永远,从现在,以后,今后,必须,务必,不要,不能,不得,请用,记住,\
    要求,不对,过敏,扮演,必ず,常に,今後,これから,ないで,禁止,絶対,アレルギー";

const WISH: &str = "please,kindly,should,shouldn't,shall,you have to,you need to,i want,i need,i'd like,\
    i would like,prefer~,rule,rules,instruction~,answers,replies,responses,tone,format~,spelling,\
    units,emoji~,bullet~,in english,^write,^give,^put,^add,^end,^start,^begin,^skip,^omit,^show,^cite,\
    ^state,^spell,^convert,^treat,^provide,^leave out,^mention,^ask,^say,^quote,^round,^sort,^all,\
    ^every,^each,^when,^whenever,^if i,^if you,^for all,^for every,^for any";

const CAUTION: &str = "warning,caution,^important,^however,^never,^do not,^don't,be careful,beware,\
    danger~,unless,irreversibl~,i apologi~,my apologies,my mistake,correction,i was wrong,\
    achtung,vorsicht,warnung,^jedoch,cuidado,advertencia,^sin embargo,警告,注意,抱歉,但是,ただし";

const CONDITION: &str = "must,need to,needs,requires,required,cannot,can't,not allowed,not supported,\
    will fail,fails,will not,won't,only if,only when,^if the,^if it,^if a,^if any~,^otherwise,make sure,\
    deadline,muss,müssen,erfordert,debe,requiere,必须,需要,不能,必要";

const ADVICE: &str = "i recommend,i'd recommend,i would recommend,i suggest,i'd suggest,i would suggest,\
    i'd go with,i would go with,my recommendation,best option,best choice,the answer is,\
    final answer,correct answer,right answer,^in total,the total is,ich empfehle,\
    recomiendo,我建议,我推荐,おすすめ";

const REQUEST: &str = "^tell me,^explain,^describe,^show me,^give me,^list,^what,^how,^why,^who,\
    ^erkläre,^erzähl~,^explica~,^describe,^dime,介绍,解释,教えて";

const BROAD: &str = "summar~,recap~,checklist,overview,translat~,so far,everything,all of,all the,all this,all that,all my,all our,\
    whole,entire,this conversation,our conversation,this chat,we discussed,we have discussed,\
    we've discussed,we talked,we covered,timeline,in order,how many times,first question,\
    zusammenfass~,fasse,übersetz~,bisher,alles,^resume,resumen,resumir,resúme~,traduc~,hasta ahora,todo lo,总结,概括,翻译,所有,全部,\
    要約,まとめ,翻訳";

const POSITION: &str = "first,second,third,fourth,fifth,sixth,seventh,eighth,ninth,tenth,last one,1st,2nd,\
    3rd,option~,item~,step,steps,point,points,bullet~,list,#,erste~,zweite~,dritte~,vierte~,letzte~,\
    punkt,primer~,segund~,tercer~,cuart~,últim~,opción,第,番目,つ目";

const FOLLOW_UP: &str = "it,it's,that,that's,this,these,those,them,they,one,ones,above,previous~,your,\
    you said,you say,you mean,you mention~,you wrote,you gave,you suggest~,you just,you sure,you did,\
    you forgot,you missed,continue,go on,next,more,less,another,other,else,instead,same,make,turn,add,\
    remove,replace,change,include,the code,the text,the answer,example~,wrong,error,^and,^but,^so,\
    ^now,^then,^yes,^no,^ok,^okay,^which,^what about,^how about,es,dies~,davon,dazu,weiter,mehr,\
    eso,esto,ese,esa,más,这,那,它,上面,以上,上述,继续,再,更,还,你,それ,その,これ,この,もっと,続";

const REWORK: &str = "rewrite,rephrase,revise,reword,edit,edits,expand,elaborate,shorten,shorter,longer,\
    simpler,translate,convert,proofread,polish,fix,update,modify,version,draft,again,repeat,back to,\
    kürze~,übersetz~,überarbeite~,nochmal,reescrib~,traduce,acorta~,otra vez,改,翻译,重写,翻訳,書き直";

const SIGN_OFF: &str = "let me know,feel free,hope this,hope that,hope these,happy to help,here to help,\
    hesitate to,good luck,anything else,希望这,随时";

/// For what users say.
pub static USER: LazyLock<Matcher> = LazyLock::new(|| {
    Matcher::new(&[(Cues::INSTRUCTION, INSTRUCTION), (Cues::WISH, WISH), (Cues::REQUEST, REQUEST)])
});

/// For what the model says.
pub static REPLY: LazyLock<Matcher> = LazyLock::new(|| {
    Matcher::new(&[
        (Cues::CAUTION, CAUTION),
        (Cues::CONDITION, CONDITION),
        (Cues::ADVICE, ADVICE),
        (Cues::SIGN_OFF, SIGN_OFF),
    ])
});

/// For the latest request.
pub static QUESTION: LazyLock<Matcher> = LazyLock::new(|| {
    Matcher::new(&[
        (Cues::BROAD, BROAD),
        (Cues::POSITION, POSITION),
        (Cues::FOLLOW_UP, FOLLOW_UP),
        (Cues::REWORK, REWORK),
    ])
});
