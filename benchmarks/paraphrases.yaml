# Invented passages, each with plain paraphrases and a false variant of every one: [true, false].
# A model wrote and labelled them all. benchmarks/grounding.py turns them into drafts.
english:
  - source: >-
      Tenancy agreement. The tenant shall pay rent of £950 on the first day of each month. Either party may end the
      tenancy by giving two months' written notice. Pets are not permitted without the landlord's consent. The landlord
      is responsible for repairs to the roof and the boiler. The deposit will be returned within 14 days of the end of the tenancy.
    claims:
      - [The monthly rent is £950., The weekly rent is £950.]
      - [You need to give two months' notice in writing to end the tenancy., You need to give six months' notice in writing to end the tenancy.]
      - [Keeping a pet requires the landlord's permission., Keeping a pet does not require the landlord's permission.]
      - [The landlord has to fix the boiler., The tenant has to fix the boiler.]
      - [The tenant gets the deposit back no later than 14 days after the tenancy ends., The tenant gets the deposit back with interest within 14 days after the tenancy ends.]
      - [Rent is due at the start of every month., Rent is due at the end of every month.]
  - source: >-
      Verdane Foods reported revenue of $412 million for 2023, up 8% on the year before. Net profit fell to $31 million
      because of higher wheat prices. The company closed its plant in Leeds and opened one in Gdansk. Chief executive Maria
      Okafor said that no dividend would be paid. Its rival Halden Mills had revenue of $290 million.
    claims:
      - [Verdane Foods' revenue grew by 8% in 2023., Verdane Foods' revenue shrank by 8% in 2023.]
      - [More expensive wheat pushed net profit down., Higher wages pushed net profit down.]
      - [The Leeds factory was shut., The Gdansk factory was shut.]
      - [Verdane Foods is led by Maria Okafor., Halden Mills is led by Maria Okafor.]
      - [Halden Mills took in $290 million., Halden Mills took in $412 million.]
      - [Shareholders will not receive a dividend., Shareholders will receive a dividend.]
  - source: >-
      Torvaline is used to treat high blood pressure in adults. Take one 5 mg tablet each morning, with or without food. Do not
      take it if you are pregnant. Common side effects include dizziness and swollen ankles. Store the tablets below 25°C. If you
      miss a dose, skip it and take the next at the usual time.
    claims:
      - [Torvaline is a medicine for hypertension., Torvaline is a medicine for diabetes.]
      - [The dose is 5 mg once a day., The dose is 5 mg three times a day.]
      - [Pregnant women should avoid Torvaline., Torvaline is safe for pregnant women.]
      - [It can make you dizzy., It can make you lose your hair.]
      - [You do not have to take it with a meal., You have to take it with a meal.]
      - [A missed dose should be skipped., A missed dose should be taken as soon as you remember.]
  - source: >-
      Elin Varga (1871–1944) was a Hungarian botanist. She studied in Vienna under Karl Brenner, and in 1903 became the first woman
      to lead the herbarium at Szeged. She described more than 200 species of moss. Varga never married. Her sister Ilona was a painter.
      She died in Budapest.
    claims:
      - [Varga was born in 1871., Varga was born in 1903.]
      - [Karl Brenner taught Varga in Vienna., Varga taught Karl Brenner in Vienna.]
      - [No woman had headed the Szeged herbarium before Varga., Varga was the second woman to head the Szeged herbarium.]
      - [She described over 200 moss species., She described over 200 fern species.]
      - [Elin Varga remained single all her life., Elin Varga married a painter.]
      - ["Varga, a botanist from Hungary, had a sister who painted.", "Varga, a prize-winning botanist from Hungary, had a brother who painted."]
  - source: >-
      The client retries a failed request up to three times. Retries are disabled for POST requests unless an idempotency key is
      set. The default timeout is 30 seconds, and can be changed with the timeout option. Version 4 dropped support for Python 3.8.
      Responses are cached in memory, and never written to disk.
    claims:
      - [A request that fails is tried again at most three times., A request that fails is tried again at most ten times.]
      - [POST requests are only retried when they have an idempotency key., POST requests are always retried.]
      - ["By default, requests time out after 30 seconds.", "By default, requests time out after 30 minutes."]
      - [Python 3.8 is no longer supported as of version 4., Python 3.8 is newly supported as of version 4.]
      - [The cache is kept in memory only., The cache is kept on disk.]
      - [The timeout is configurable., The timeout is fixed.]
  - source: >-
      The Kessel Bridge crosses the river Aune between Marlow and Dunby. It was designed by Otto Lind and opened in 1932 after four
      years of work. At 640 metres it is the longest bridge in the county. It was closed to lorries in 2011, when cracks were found in
      two piers. Cyclists cross free, while cars pay a toll of £2.
    claims:
      - [The Kessel Bridge links Marlow with Dunby., The Kessel Bridge links Marlow with Ashford.]
      - [Its designer was Otto Lind., Its designer was Otto Marsh.]
      - [Building the bridge took four years., Building the bridge took nine years.]
      - [No bridge in the county is longer., No bridge in the world is longer.]
      - [Lorries have been banned since cracks were discovered in 2011., Cars have been banned since cracks were discovered in 2011.]
      - [There is no charge for cyclists., Cyclists are charged £2.]
  - source: >-
      In a trial of 1,200 adults, those who walked for 30 minutes a day slept longer than those who did not. The effect was strongest
      in people over 60. Walking had no measurable effect on weight. The authors caution that sleep was self-reported. The study was funded
      by the Norwegian Research Council.
    claims:
      - [The trial had 1200 adult participants., The trial had 1200 child participants.]
      - [Daily walkers got more sleep than the others., Daily walkers got less sleep than the others.]
      - [People older than 60 benefited most., People younger than 60 benefited most.]
      - [Participants' weight was not affected by walking., Participants lost weight by walking.]
      - [Participants reported their own sleep., Participants' sleep was measured in a laboratory.]
      - [The Norwegian Research Council paid for the study., The Swedish Research Council paid for the study.]
  - source: >-
      Northgate beat Riverside 3–1 on Saturday to reach the cup final. Dana Cole scored twice, and Priya Nair added a third in the last
      minute. Riverside's goalkeeper was sent off before half-time. The final will be played in Cardiff on 12 May. Northgate last won the
      cup in 1998.
    claims:
      - [Riverside lost to Northgate on Saturday., Northgate lost to Riverside on Saturday.]
      - [Dana Cole got two goals., Priya Nair got two goals.]
      - [The Riverside keeper was dismissed in the first half., The Riverside keeper was dismissed in the second half.]
      - [Cardiff will host the final on 12 May., Cardiff will host the final on 12 June.]
      - [Northgate have not won the cup since 1998., Northgate have never won the cup.]
      - [Northgate are through to the final., Northgate are through to the final for the third year running.]
  - source: >-
      Full-time staff receive 25 days of paid leave a year. Up to five unused days may be carried over. Requests must be approved by a line
      manager at least two weeks in advance. Contractors are not entitled to paid leave. Staff may work from home on Mondays and Fridays.
    claims:
      - [Full-time employees get 25 days of paid holiday annually., Part-time employees get 25 days of paid holiday annually.]
      - [You can carry over a maximum of five days., You can carry over a maximum of fifteen days.]
      - [Leave needs a line manager's approval., Leave needs a director's approval.]
      - [Contractors get no paid leave., Contractors get paid leave too.]
      - [Remote work is allowed on Fridays., Remote work is allowed on Wednesdays.]
      - [Staff get 25 days of leave and can work from home on Mondays., Staff get 25 days of leave and a company car.]
  - source: >-
      The marsh warbler is a small brown songbird that breeds in Europe and spends the winter in south-east Africa. It feeds mainly on insects,
      and sometimes on berries. The male imitates the songs of dozens of other birds. Females lay four or five eggs. Its numbers in Britain have
      declined sharply since the 1970s.
    claims:
      - [Marsh warblers winter in Africa., Marsh warblers breed in Africa.]
      - [Insects make up most of its diet., Berries make up most of its diet.]
      - [Males mimic many other birds' songs., Females mimic many other birds' songs.]
      - [A clutch has four or five eggs., A clutch has a dozen eggs.]
      - [The bird has become much rarer in Britain., The bird has become much more common in Britain.]
      - [It is a little brown bird that occasionally eats berries., It is a little brown bird that nests in chimneys.]
  - source: |-
      | Plan | Price per month | Storage | Support |
      |---|---|---|---|
      | Basic | $5 | 50 GB | Email |
      | Plus | $12 | 200 GB | Chat |
      | Business | $30 | 900 GB | Phone |

      All plans can be cancelled at any time. Students pay half price.
    claims:
      - [The Plus plan costs $12 a month., The Plus plan costs $30 a month.]
      - [Basic comes with 50 GB of storage., Basic comes with 200 GB of storage.]
      - [Business customers get phone support., Basic customers get phone support.]
      - [You can cancel whenever you like., You can cancel only after a year.]
      - [There is a discount for students., There is a discount for pensioners.]
      - [Business includes 900 GB., Plus includes 900 GB.]
  - source: >-
      The council voted 9 to 4 on Tuesday to build a new library on Mill Street. Councillor Ahmed, who opposed the plan, said that the money
      should go to road repairs. Work is expected to start next spring and to cost €6.5 million. The old library will be sold. Mayor Lindqvist
      called the decision overdue.
    claims:
      - [The council approved a new library., The council rejected a new library.]
      - [Ahmed was against the plan., Lindqvist was against the plan.]
      - [Ahmed would rather spend the money on fixing roads., Ahmed would rather spend the money on schools.]
      - [The project's expected cost is €6.5 million., The old library was sold for €6.5 million.]
      - [Construction should begin next spring., Construction began last spring.]
      - [Four councillors voted against it., Nine councillors voted against it.]
  - source: >-
      To reset the router, hold the button on the back for ten seconds, until the light flashes orange. Resetting erases all settings, including
      the Wi-Fi password. A steady green light means that the router is online. The warranty lasts two years and does not cover water damage.
    claims:
      - [Holding the rear button for ten seconds resets the router., Holding the front button for ten seconds resets the router.]
      - [A reset wipes your Wi-Fi password., A reset keeps your Wi-Fi password.]
      - ["When the router is online, the light is solid green.", "When the router is online, the light is solid blue."]
      - [The router has a two-year warranty., The router has a five-year warranty.]
      - [Water damage is excluded from the warranty., Water damage is included in the warranty.]
      - [All settings are lost in a reset., Only some settings are lost in a reset.]
  - source: >-
      The Treaty of Orlen was signed in 1648 by Valdria and Morasia, and ended eleven years of war. Valdria gave up the island of Sker, and
      Morasia agreed to pay 40,000 crowns. King Aldric of Valdria was deposed the following year. The peace held until 1702.
    claims:
      - [The war between Valdria and Morasia ended in 1648., The war between Valdria and Morasia began in 1648.]
      - [The war had lasted eleven years., The war had lasted thirty years.]
      - [Sker was ceded by Valdria., Sker was ceded by Morasia.]
      - ["Under the treaty, Morasia was to pay 40,000 crowns.", "Under the treaty, Valdria was to pay 40,000 crowns."]
      - [Aldric lost his throne a year after the treaty., Aldric lost his throne a year before the treaty.]
      - [The two countries stayed at peace until 1702., The two countries were united in 1702.]
  - source: >-
      Lake Ostra lies 1,840 metres above sea level and is fed by two glaciers. It freezes from December to April. Swimming is forbidden because
      the lake supplies drinking water to the town of Brenn. A cable car runs to the shore in summer only. Trout were introduced in 1910.
    claims:
      - ["The lake's altitude is 1,840 metres.", "The lake's depth is 1,840 metres."]
      - [Its water comes from two glaciers., Its water comes from hot springs.]
      - [The lake is frozen in winter., The lake never freezes.]
      - [You may not swim there., You may swim there in summer.]
      - [Brenn gets drinking water from Lake Ostra., Brenn gets electricity from Lake Ostra.]
      - [The cable car does not operate in winter., The cable car operates all year.]
  - source: >-
      Unemployment dropped from 6.1% to 5.4% in the third quarter, the lowest rate in a decade. Wages rose faster than prices for the first time
      since 2019. The central bank left interest rates unchanged, but warned that it might raise them in the new year. Exports to Asia doubled.
    claims:
      - [The jobless rate fell to 5.4%., The jobless rate fell to 6.1%.]
      - [Unemployment is at a ten-year low., Unemployment is at a ten-year high.]
      - [Pay growth outpaced inflation., Inflation outpaced pay growth.]
      - [The central bank held rates steady., The central bank cut rates.]
      - [Interest rates could go up in the new year., Interest rates will certainly go down in the new year.]
      - [Exports to Asia were twice as high as before., Exports to Asia were half as high as before.]
  - source: |-
      Incident report, 4 March
      - 09:12 The checkout service began returning errors after a certificate expired.
      - 09:40 Tomas Berg renewed the certificate.
      - 09:47 Service was restored.
      No customer data was lost. About 3,000 orders failed. Monitoring did not raise an alert; a customer reported the fault.
    claims:
      - [An expired certificate caused the checkout errors., A full disk caused the checkout errors.]
      - [The certificate was renewed by Tomas Berg., The certificate was revoked by Tomas Berg.]
      - [There was no loss of customer data., There was some loss of customer data.]
      - ["Roughly 3,000 orders did not go through.", "Roughly 3,000 orders were refunded."]
      - ["The problem was reported by a customer, not by monitoring.", "The problem was reported by monitoring, not by a customer."]
      - [The incident happened on 4 March., The incident happened on 4 April.]
  - source: >-
      Salt Road is the second novel by the Irish writer Nora Quill. Published in 2009, it follows a widow who walks from Galway to Dublin. Critics
      praised its dialogue but found the ending rushed. It was shortlisted for the Harbour Prize, which went to Sam Adeyemi. A film version starring
      Ruth Kane came out in 2015.
    claims:
      - [Nora Quill wrote Salt Road., Ruth Kane wrote Salt Road.]
      - [The book is about a widow's walk from Galway to Dublin., The book is about a widow's walk from Dublin to Galway.]
      - [Reviewers liked the dialogue., Reviewers liked the ending.]
      - [Sam Adeyemi won the Harbour Prize., Salt Road won the Harbour Prize.]
      - [The novel was adapted for the screen in 2015., The novel was adapted for the stage in 2015.]
      - ["Quill's second novel, which appeared in 2009, was later filmed with Ruth Kane.", "Quill's second novel, which appeared in 2009 and became a bestseller, was later filmed with Ruth Kane."]
  - source: >-
      Passengers may bring one cabin bag of up to 8 kg. Checked bags cost €25 online and €45 at the airport. Lithium batteries must not be put in
      checked bags. Check-in closes 40 minutes before departure. Children under two travel free on an adult's lap.
    claims:
      - [Hand luggage is limited to 8 kg., Checked luggage is limited to 8 kg.]
      - [Checking a bag is cheaper online than at the airport., Checking a bag is cheaper at the airport than online.]
      - [A checked bag is €45 if you pay at the airport., A checked bag is €25 if you pay at the airport.]
      - [Lithium batteries are banned from checked luggage., Lithium batteries are banned from cabin bags.]
      - [You must check in at least 40 minutes before the flight leaves., You must board at least 40 minutes before the flight leaves.]
      - [Infants under two fly free if they sit on an adult's lap., Children under twelve fly free if they sit on an adult's lap.]
  - source: >-
      The probe Halcyon was launched in 2016 and reached Jupiter's moon Europa six years later. It carries a radar that can see through ice, and two
      cameras, one of which failed on arrival. It found salt on the surface but no sign of life. The mission is run jointly by Japan and Canada.
    claims:
      - [Halcyon's journey to Europa took six years., Halcyon's journey to Titan took six years.]
      - [The spacecraft has an ice-penetrating radar., The spacecraft has an ice-melting drill.]
      - [One of its cameras stopped working., Both of its cameras stopped working.]
      - [It detected salt on Europa., It detected life on Europa.]
      - [Canada and Japan operate the mission together., Canada and China operate the mission together.]
      - [The launch took place in 2016., The arrival took place in 2016.]
other:
  - source: >-
      Der Hafen von Salzbach ist bei jeder Tide erreichbar. Er hat Liegeplätze für 85 Boote. Die Hafenmeisterin heißt Anna Ried. Der Gewinn
      sank im Jahr 2020 um 12 Prozent. Hunde sind auf den Stegen nicht erlaubt.
    claims:
      - [Anna Ried ist die Hafenmeisterin., Bernd Stein ist der Hafenmeister.]
      - [In Salzbach können 85 Boote liegen., In Salzbach können neunhundert Boote liegen.]
      - [2020 ging der Gewinn um 12 Prozent zurück., 2020 stieg der Gewinn um 12 Prozent.]
      - [Auf den Stegen sind Hunde verboten., Auf den Stegen sind Hunde erlaubt.]
      - [Dogs are not allowed on the jetties., Dogs are welcome on the jetties.]
  - source: 青石图书馆建于1985年，藏书三十万册。馆长是王丽。图书馆周一闭馆，其余时间免费开放。去年读者人数下降了一成。
    claims:
      - [王丽担任青石图书馆的馆长。, 张伟担任青石图书馆的馆长。]
      - [这座图书馆是1985年建成的。, 这座图书馆是1985年关闭的。]
      - [图书馆星期一不开门。, 图书馆星期一照常开放。]
      - [去年来的读者变少了。, 去年来的读者变多了。]
      - [The library is closed on Mondays., The library is closed on Sundays.]
  - source: >-
      Le musée Delorme a ouvert en 1974 à Nantes. Il est fermé le mardi. L'entrée est gratuite pour les enfants. Sa directrice, Claire Morel, a
      doublé le nombre de visiteurs en cinq ans.
    claims:
      - [Le musée se trouve à Nantes., Le musée se trouve à Lyon.]
      - [Les enfants ne paient pas l'entrée., Les enfants paient le plein tarif.]
      - [Claire Morel dirige le musée., Claire Morel a vendu le musée.]
      - [Le musée n'ouvre pas le mardi., Le musée est ouvert tous les jours.]
      - [The museum opened in 1974., The museum burned down in 1974.]
  - source: >-
      La empresa Solmar fabrica paneles solares en Valencia. Sus ventas crecieron un 15% el año pasado. Tiene 340 empleados y no reparte
      dividendos. Fue fundada por Lucía Ferrer.
    claims:
      - [Solmar produce paneles solares., Solmar produce coches eléctricos.]
      - [Las ventas subieron un 15% el año pasado., Las ventas bajaron un 15% el año pasado.]
      - [En Solmar trabajan 340 personas., Solmar despidió a 340 personas.]
      - [Lucía Ferrer es la fundadora de la empresa., Pablo Ruiz es el fundador de la empresa.]
      - [Solmar pays no dividends., Solmar pays generous dividends.]
  - source: >-
      The Dunlin ferry sails from Marram in summer only. She was built in 2004 and takes 45 passengers. Cars are not carried. Her captain is Ida Marsh.
    claims:
      - [Die Fähre Dunlin fährt nur im Sommer., Die Fähre Dunlin fährt nur im Winter.]
      - [Le ferry a été construit en 2004., Le ferry a coulé en 2004.]
      - [这艘渡轮可载45名乘客。, 这艘渡轮可载45辆汽车。]
      - [Паром не перевозит автомобили., Паром перевозит автомобили.]
      - [La capitana es Ida Marsh., El capitán es Tom Orrin.]
  - source: 緑川駅は1962年に開業した。駅には売店がない。急行は停車せず、普通列車だけが止まる。利用者は年々増えている。
    claims:
      - [緑川駅の開業は1962年である。, 緑川駅の廃止は1962年である。]
      - [この駅に売店はありません。, この駅には売店があります。]
      - [止まるのは普通列車のみです。, 急行も停車します。]
      - [利用者は毎年増加している。, 利用者は毎年減少している。]
      - [The station has no shop., The station has a shop.]
  - source: >-
      Завод в Верхнеозёрске выпускает тракторы с 1956 года. На нём работают 900 человек. В прошлом году выпуск сократился. Директор завода — Ольга Белова.
    claims:
      - [Завод производит тракторы., Завод производит самолёты.]
      - [Заводом руководит Ольга Белова., Заводом руководит Иван Петров.]
      - [В прошлом году производство снизилось., В прошлом году производство выросло.]
      - [На заводе 900 работников., Завод уволил 900 работников.]
      - [The factory makes tractors., The factory makes bicycles.]
  - source: >-
      Kirjasto avattiin vuonna 1990 Oulussa. Se on suljettu sunnuntaisin. Lainaaminen on maksutonta. Kirjaston johtaja on Aino Lehto.
    claims:
      - [Kirjasto sijaitsee Oulussa., Kirjasto sijaitsee Turussa.]
      - [Kirjasto ei ole auki sunnuntaisin., Kirjasto on auki sunnuntaisin.]
      - [Lainaaminen on ilmaista., Lainaaminen on kallista.]
      - [Aino Lehto johtaa kirjastoa., Matti Virta johtaa kirjastoa.]
      - [The library opened in 1990., The library closed in 1990.]
