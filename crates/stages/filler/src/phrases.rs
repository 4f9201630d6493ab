//! The words that courtesies are made of.

use ctx_phrases::Openings;

pub static REPLY_OPENINGS: Openings = Openings::new(
    "great question|good question|excellent question|\
    that's a great question|that's a good question|that's an excellent question|\
    that's an interesting question|that is a great question|what a great question|you're welcome|\
    you are welcome|you're very welcome|my pleasure|i'd be happy to|i would be happy to|\
    i'll be happy to|i'm happy to|i am happy to|i'd be glad to|i'd be delighted to|\
    i'd love to help|happy to help|i'm glad|i am glad|glad to|glad i could|i can help|\
    i can certainly help|i can definitely help|i'm here to help|i apologize for|i apologise for|\
    apologies for|my apologies for|sorry for|i'm sorry for",
);

pub static REPLY_CLOSINGS: Openings = Openings::new(
    "let me know if|please let me know if|just let me know|\
    if you have any|if you have more|if you have other|if you have further|if you need any|\
    if you need more|if you need further|if there's anything|if there is anything|\
    should you have any|feel free to|please feel free to|don't hesitate to|\
    please don't hesitate to|i hope this|i hope that|i hope these|i hope you find|hope this|\
    hope that|is there anything else|do you have any other|do you have any more|happy coding|\
    happy writing|happy to help|i'm happy to help|i'd be happy to help|i'm here to help|\
    i am here to help|i'm always here to|i'm glad i could|glad i could|\
    i apologize for any|i apologise for any|apologies for any",
);

/// What either side may say, at either end of a turn.
pub static GREETINGS: Openings = Openings::new(
    "thanks|thank you|many thanks|hello|hi|hi there|any help would be|\
    any help is|i appreciate your|i appreciate the|i appreciate it|appreciate it|appreciate your|\
    i really appreciate|really appreciate|good to hear from you|great to hear from you|\
    nice to hear from you|good to see you|great to see you|nice to meet you|\
    hope you're doing well|hope you're doing good|hope you're well|i hope you're doing well|\
    i hope you are doing well|i hope you're well|hope all is well|hope all's well|take care|\
    talk soon|talk to you soon|bye|goodbye|have a great day|have a nice day|have a good day|\
    have a wonderful day|good luck|best of luck|talk to you later|see you later|\
    great hearing from you|good hearing from you|nice hearing from you|great chatting with you|\
    nice chatting with you|great talking to you|nice talking to you|good talking to you|\
    all the best|wishing you all the best|wishing you the best|much appreciated|\
    your help means a lot|your help really means a lot|your support means a lot|\
    your support really means a lot|your words mean a lot|your words really mean a lot|\
    your kind words mean a lot",
);

pub const VOCABULARY: &str = "a about additional advance advice again all along and answer \
    answers any anything appreciate appreciated are ask asking assist assistance attention be \
    better bringing can caused clarification clarifications clarifies clarify clarifying clear \
    clears concerns confusion could day detail detailed details do don't else explain explanation \
    feedback feel find for found free further future get gives glad going good great greatly \
    guidance happy have hear help helpful helping helps here hesitate i i'd i'll i'm idea if in \
    inconvenience info information is it just kind know let like lot luck may me more much my \
    need of or other out patience please pointing providing question questions reach sharing so \
    specific started suggestions support that the there there's these things this tips to today \
    understanding up useful very way will with words would you you'd your by earlier examples \
    previous response responses such them encouragement really thoughts input \
    chat chatting compliment insight insights kindness listening reaching recommendation \
    recommendations suggestion tip";

/// They answer a question or accept a task, unless the work itself follows.
pub static ASSENTS: Openings = Openings::new(
    "sure|sure thing|certainly|of course|absolutely|okay|ok|alright|\
    no problem",
);
/// Words that present what follows them as someone's words, or as a thing to look at.
pub static PRESENTING: Openings = Openings::new(
    "as follows|the following|say this|says this|said this|wrote this|write this|\
    send this|read this|reads|this mean|means one|it means|like this|like so|these words|this message|\
    this text|this line|tell them|tell him|tell her|she said|he said|they said|she wrote|he wrote|\
    they wrote|should say|should read|could say|can say",
);

pub const DELIVERIES: &str = "here is|here are|here's|below is|below are|let's|let me";
pub const POLITE_REQUESTS: &str = "can you|could you|would you|will you";
pub static SHORT_ANSWERS: Openings = Openings::new(
    "yes|yeah|yep|no|nope|not|sure|ok|okay|please do|i do|i don't|\
    nothing",
);

pub static INTERJECTIONS: Openings = Openings::new(
    "hi|hey|hello|hey there|thanks|thank you|wow|oh wow|whoa|woah|oh|\
    ah|aw|aww",
);
pub const CLAUSE_STARTS: &str = "i|i'm|i've|i'd|it|it's|that|that's|this|those|these|they|you|\
    you're|your|we|what|how|here|here's|can|could|sounds|looks|great|nice";
