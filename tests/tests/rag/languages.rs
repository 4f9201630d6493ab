//! Passages in other languages are cut with their safeguards, or not at all.

use ctx_tests::compress;

use crate::{rag, user};

#[test]
fn relevance_works_in_other_languages() {
    let cases = [
        (
            [
                "Die Fähren nach Borkum legen im Winter um acht Uhr ab und kehren am Abend zurück.",
                "Der Bäcker am Markt verkauft morgens frisches Brot und am Nachmittag auch Kuchen.",
                "Das Museum zeigt eine große Sammlung alter Karten und ist montags geschlossen.",
            ],
            "Wann legt die Fähre im Winter ab?",
        ),
        (
            [
                "Los trenes nocturnos a Vigo salen de la estación del norte a las diez de la noche.",
                "La panadería de la plaza vende pan recién hecho y también pasteles por la tarde.",
                "El museo muestra una gran colección de mapas antiguos y cierra todos los lunes.",
            ],
            "¿A qué hora sale el tren nocturno?",
        ),
        (
            [
                "开往青岛的轮船每天早上八点从三号码头出发，傍晚返回。",
                "广场上的面包店出售新鲜面包，下午还供应蛋糕和咖啡。",
                "博物馆收藏了大量古代地图，每逢周一闭馆维修展厅。",
            ],
            "去青岛的轮船几点出发？",
        ),
        (
            [
                "函館行きのフェリーは毎朝八時に三番埠頭から出発します。",
                "広場のパン屋では焼きたてのパンと午後のケーキを売っています。",
                "博物館には古い地図がたくさんあり、月曜日は休館になります。",
            ],
            "函館行きのフェリーは何時に出発しますか？",
        ),
    ];
    for (passages, query) in cases {
        assert_eq!(kept(&[passages[1], passages[2], passages[0]], query), [0, 2], "{query}");
    }
}

fn kept(passages: &[&str], query: &str) -> Vec<usize> {
    rag("high").prune_passages(passages, query, None).iter().map(|passage| passage.index).collect()
}

#[test]
fn an_update_stays_and_a_summary_cuts_nothing() {
    let cases = [
        (
            [
                "Les vélos se louent à la gare pour dix euros par jour et sont rendus le soir.",
                "La piscine est fermée le lundi pour le nettoyage des bassins.",
                "Mise à jour : depuis mai, ce tarif est de douze pour tout le monde.",
            ],
            "Où se louent les vélos ?",
            "Fais une synthèse sur les vélos de la gare.",
        ),
        (
            [
                "As bicicletas são alugadas na estação por dez euros e devolvidas à noite.",
                "A piscina não abre às segundas, para a limpeza dos tanques.",
                "Atualização: desde maio, o valor é de doze para todos os clientes.",
            ],
            "Onde são alugadas as bicicletas?",
            "Faça um resumo sobre as bicicletas da estação.",
        ),
        (
            [
                "Велосипеды выдают на вокзале за десять евро, и вернуть их надо до вечера.",
                "Бассейн не работает по понедельникам, так как его чистят.",
                "Обновление: с мая это стоит двенадцать для любого клиента.",
            ],
            "Где выдают велосипеды?",
            "Перескажи, как выдают велосипеды на вокзале.",
        ),
        (
            [
                "자전거는 기차역에서 하루 만 원에 대여할 수 있습니다.",
                "수영장은 청소 때문에 월요일에는 문을 닫습니다.",
                "정정: 오월부터 요금이 두 배로 올랐습니다.",
            ],
            "자전거는 어디에서 대여할 수 있습니까?",
            "기차역 자전거 대여를 요약해 주세요.",
        ),
    ];
    for (passages, question, summary) in cases {
        assert_eq!(kept(&passages, question), [0, 2], "{question}");
        assert_eq!(kept(&passages, summary), [0, 1, 2], "{summary}");
    }
}

#[test]
fn nothing_is_cut_in_a_language_without_lists() {
    for texts in [
        [
            "[1] تؤجر الدراجات في محطة القطار مقابل عشرة دنانير في اليوم وتعاد في المساء.",
            "[2] يغلق المسبح يوم الاثنين من أجل تنظيف الأحواض وصيانة غرف الملابس.",
            "[3] يعرض المتحف مجموعة كبيرة من الخرائط القديمة ويفتح أبوابه في الصباح.",
            "أين تؤجر الدراجات؟",
        ],
        [
            "[1] Fietsen worden bij het station verhuurd voor tien euro per dag, ook op zondag.",
            "[2] Het zwembad is op maandag gesloten, omdat het water dan wordt ververst.",
            "[3] Het museum toont een grote verzameling oude kaarten uit het hele land.",
            "Waar worden fietsen verhuurd?",
        ],
    ] {
        let request = user([texts.join("\n\n")]);
        assert_eq!(compress(&rag("high"), &request), request);
    }
}

#[test]
fn a_passage_in_another_script_cannot_be_judged_and_stays() {
    let passages = [
        "Bicycles are hired out at the station, and are returned in the evening.",
        "The pool is closed on Mondays, when it is drained and cleaned by the staff.",
        "自行车也可以在码头租用。",
    ];
    assert_eq!(kept(&passages, "Where are bicycles hired out?"), [0, 2]);
}
