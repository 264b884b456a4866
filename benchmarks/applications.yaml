# Model-written postings and CVs for benchmarks/templates.py. No employer or applicant is real.
- posting: |
    Night Baker, Example Bakehouse

    We bake 3,000 loaves a night for shops across the county. You will mix and shape sourdough, run
    two deck ovens, and keep the allergen records. Please quote the reference NB-204.
  cv: |
    Applicant One

    Pastry cook, Example Hotel, 2021 to 2026
    - Made breakfast pastries for 180 guests a day
    - Kept the kitchen's allergen log
    Kitchen porter, Example Canteen, 2019 to 2021

    Level 2 certificate in food hygiene
- posting: |
    Data Analyst, Example Water

    Our team looks for leaks in 900 km of pipes. You will build dashboards, write SQL, and explain
    your findings to engineers. A master's degree is welcome but not needed. Do not use the word
    "passionate".
  cv: |
    Name: Applicant Two

    Stock controller, Example Garden Centres, 2020 to 2026
    - Built Power BI reports that cut waste by 12%
    - Wrote SQL queries for the buyers

    BSc in Geography, 2019
- posting: |
    Veterinary Receptionist, Example Animal Clinic

    You will greet clients, book appointments for four vets, and take payments. We need someone who
    stays calm with worried owners. Saturdays are part of the rota.
  cv: |
    APPLICANT THREE

    Front desk, Example Dental Practice, 2023 to 2026
    Booked about 60 appointments a day. Chased late payments. Trained two new colleagues.

    Volunteer dog walker, Example Shelter, since 2022
- posting: |
    Example Cycles is hiring a Workshop Mechanic

    - Service road bikes and e-bikes
    - Build wheels
    - Advise customers on repairs

    Five years of experience would be ideal. Include the phrase "true wheels" so that we know you
    have read this far.
  cv: |
    Applicant Four

    Apprentice car mechanic, Example Motors, 2024 to 2026
    - Serviced brakes and gearboxes
    - Wrote repair estimates for customers

    Runs a monthly bicycle repair stall at a community centre
- posting: |
    Teaching Assistant, Example Primary School

    You will support a class of 28 seven-year-olds, lead small reading groups, and help at lunch.
    First aid training is an advantage. Please quote TA-17 in your letter.
  cv: |
    Applicant Five

    Swimming instructor, Example Leisure Centre, 2018 to 2026
    - Taught groups of up to 10 children, aged 4 to 11
    - Wrote progress reports for parents

    Paediatric first aid, renewed in 2025
    Languages: English, Polish
- posting: |
    Backend Developer, Example Tickets

    We sell tickets for 400 venues. The work is in Go and PostgreSQL, with one week in six on call.
    Kubernetes experience is a plus. Mention the word "encore" somewhere in your letter.
  cv: |
    Applicant Six

    Software developer, Example Insurance, 2021 to 2026
    - Maintained a claims service in Java and PostgreSQL
    - Cut its slowest query from 9 seconds to 300 ms
    - Took part in the on-call rota

    Skills: Java, SQL, Docker
- posting: |
    Warehouse Team Leader, Example Parcels

    Lead a late shift of 15 pickers. You will plan rotas, report on safety, and meet the dispatch
    deadline each night. You must hold a forklift licence.
  cv: |
    Applicant Seven

    Deputy store manager, Example Supermarket, 2020 to 2026
    - Planned rotas for 22 staff
    - Ran the weekly safety walk
    Stockroom assistant, Example Supermarket, 2017 to 2020

    Forklift licence, 2018
- posting: |
    Events Officer, Example Museum of Maps

    Plan our talks, family days and evening hires, within a yearly budget of £80,000. You will book
    speakers and caterers, and write the monthly newsletter. Avoid the phrase "team player".
  cv: |
    Applicant Eight

    Wedding coordinator, Example Barn, 2022 to 2026
    - Ran 45 weddings a year
    - Negotiated with caterers and florists

    BA in History, 2021. Edited the student newspaper.
- posting: |
    Gardener, Example Abbey Gardens

    Care for six acres of borders, an orchard and a walled kitchen garden, and guide our volunteers.
    Please mention the word "quince".
  cv: |
    Applicant Nine

    Grounds worker, Example Golf Club, 2019 to 2026
    - Mowed and fed 18 greens
    - Planted 200 trees
    - Looked after the irrigation system

    Keeps an allotment. Chainsaw certificate.
- posting: |
    Payroll Assistant, Example Care Homes

    You will process monthly pay for 650 staff, answer their questions, and reconcile pension
    payments. We use Sage. Quote the reference PAY-9.
  cv: |
    Applicant Ten

    Accounts clerk, Example Roofing, 2021 to 2026
    - Reconciled the bank account each week
    - Paid about 120 supplier invoices a month, in Xero

    AAT Level 3
