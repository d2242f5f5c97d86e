## Numbers

unit-ms = { $value } мс
unit-s = { $value } с
unit-min = { $value } мин
unit-h = { $value } ч
unit-kb = { $value } КБ
unit-mb = { $value } МБ
unit-gb = { $value } ГБ
unit-tb = { $value } ТБ
unit-percent = { $value } %
unit-thousand = { $value } тыс.
unit-million = { $value } млн
count-rows =
    { $n ->
        [one] { $count } строка
        [few] { $count } строки
       *[many] { $count } строк
    }
count-at-most = максимум { count-rows }
count-at-least = минимум { count-rows }
count-for-now = сейчас { count-rows }
count-estimate = примерно { count-rows } (оценка)
count-unknown = число строк неизвестно: { $reason }
count-not-known = число строк неизвестно
count-bytes =
    { $n ->
        [one] { $count } байт
        [few] { $count } байта
       *[many] { $count } байт
    }

## The approval dialog

approval-needed = Требуется подтверждение
approval-waiting = Агент ждёт ответа
approval-set-aside = Отложить
approval-toggle = Отложить вопрос агента или вернуть его
approval-deny-waiting = Отклонить все ожидающие вызовы
approval-moved = Прошлый вызов агента шёл в «{ $from }». В этом подключение не названо, и он пойдёт в «{ $to }», так как активна его вкладка.
approval-notification = Агент ждёт вашего ответа в ide99.
approval-title-read = Агент просит разрешить чтение
approval-title-trial = Агент просит выполнить SQL с возможными побочными эффектами
approval-title-write = Агент просит изменить базу данных
approval-title-dangerous = Агент просит выполнить опасную операцию
approval-deny-all = Отклонить все ({ $count })
approval-rolls-back = БУДЕТ ОТКАЧЕНО
approval-not-waiting = Агент перестал ждать, ничего не выполнено. Подтвердить можно, когда он повторит вызов.
approval-exception = Исключение: этому сеансу вы разрешили только чтение.
approval-repeat = Такой же запрос уже выполнен { $ago } назад. После тайм-аута агенты повторяют запись.
approval-calls-itself = Он называет себя
approval-unverified = Со слов агента, не проверено
approval-quote = «{ $text }»
approval-lines-below =
    { $n ->
        [one] ↓ ещё { $count } строка SQL
        [few] ↓ ещё { $count } строки SQL
       *[many] ↓ ещё { $count } строк SQL
    }
approval-lines-above =
    { $n ->
        [one] ↑ { $count } строка выше
        [few] ↑ { $count } строки выше
       *[many] ↑ { $count } строк выше
    }
approval-trust = { $n ->
        [1] Доверять функции при чтении
       *[other] Доверять функциям при чтении
    }
approval-trust-hint = Если код только читает, вопроса можно избежать.
approval-trust-what = Доверие действует в этом подключении, пока определение не изменится. Вызовы по-прежнему только читают и откатываются:
approval-more-facts = ↓ Ниже есть ещё
approval-type-name = Чтобы разрешить, введите
approval-limit = Откатить, если строк больше
approval-no-limit = Лимит невозможен: сервер не считает строки
approval-note = Пояснение агенту при отказе (необязательно)
answer-once = Разрешить один раз
answer-once-effect = только этот вызов
answer-read-only = Сеанс только для чтения
answer-read-only-effect = чтение без вопросов
answer-read-only-declines = отклонит этот вызов
answer-confirm-each = Разрешить с контролем
answer-confirm-each-effect = спросим о каждой записи
answer-deny = Отклонить
answer-deny-effect = ничего не выполнится
change-insert = Вставка в { $table }: { $rows }
change-update = Изменение { $table }: { $rows }
change-delete = Удаление из { $table }: { $rows }
change-upsert = Вставка или изменение в { $table }: { $rows }
change-share = { $share } из { $total }
change-share-about = примерно { $share } из { $total }
change-every-row = все строки таблицы
change-computed = (вычислится при запуске)
change-through = Через представление { $view }
change-bound-to-rows = Только эти строки: изменение любой другой будет откачено.
cascade-deleted = Каскадно удалит из { $table }: { $rows }
cascade-updated = Каскадно изменит { $table }: { $rows }
cascade-null = Заменит ссылку на NULL в { $table }: { $rows }
cascade-default = Сбросит ссылку к значению по умолчанию в { $table }: { $rows }
cascade-blocks = Завершится ошибкой: на эти строки ссылается { $table } ({ $rows })
fact-triggers = Сработают триггеры: { $names }
fact-rules = Запрос переписывают правила: { $names }
fact-also-written = Они пишут в { $names }
fact-unseen = Число изменяемых строк неизвестно. Лимит до отката: { $rows }.
fact-unseen-more = Что ещё изменится, неизвестно. Лимит сверх показанного: { $rows }.
fact-lasts-sequence = Не откатится: то, что { $name }() сделает с последовательностью
fact-lasts-foreign = Может не откатиться: изменения внешней таблицы { $name }
fact-lasts-outside = Не откатится: то, что { $name }() сделает вне этой транзакции
fact-replaces = Заменит { $object }
fact-replaces-same = Заменит { $object }; отличий не найдено
fact-read = Этот вызов не меняет данные. Прочитанное получит агент.
fact-looking = Выясняем последствия, не выполняя запрос…
fact-gap = Неизвестно: { $reason }
fact-dangerous = Опасно: { $reason }
fact-why = Почему нужен ваш ответ
fact-loses = Что будет потеряно
fact-dependents = Зависимые объекты: с CASCADE будут потеряны, без него — ошибка
summary-loses = Будет потеряно: { $list }
summary-deletes = Удаление из: { $list }
summary-updates = Изменение: { $list }
summary-replaces = Замена: { $list }
summary-rewrites = Возможна перезапись: { $list }
summary-blocks-all = Остановит чтение и запись: { $list }
summary-blocks-writes = Остановит запись: { $list }
summary-more = и ещё { $count }
measured-title = Прошлый запуск откачен. В нём: { $list }
measured-all = Всё, что изменил прошлый запуск
measured-deleted = удаление из { $table } ({ $rows })
measured-updated = изменение { $table } ({ $rows })
measured-inserted = вставка в { $table } ({ $rows })
measured-dropped = удалена таблица { $table }
measured-truncated = очищена таблица { $table }
measured-column = удалён или сменил тип столбец { $column } в { $table }
ended-committed = Вызов агента зафиксирован.
ended-committed-rows = Вызов агента зафиксирован. Изменения: { $rows }.
ended-rolled-back = Вызов агента выполнен и, как обещано, откачен.
ended-stopped = Вызов агента остановлен. Ничего не зафиксировано.
ended-timeout = Вызов агента не уложился в срок. Ничего не зафиксировано.
ended-impact-changed = Вызов агента вышел за рамки разрешённого. Ничего не зафиксировано.
ended-failed = Вызов агента завершился ошибкой и не зафиксирован: { $reason }
ended-unknown = Неизвестно, зафиксирован ли вызов агента. Проверьте данные.
lock-blocks-ddl = Блокировка { $lock } на { $table }: мешает только другим изменениям схемы и очистке
lock-blocks-writes = Блокировка { $lock } на { $table }: останавливает запись
lock-blocks-all = Блокировка { $lock } на { $table }: останавливает чтение и запись
lock-work-none = Таблица не сканируется и не перезаписывается
lock-work-may-scan = Под этой блокировкой таблица может сканироваться
lock-work-scans = Под этой блокировкой сканируется вся таблица
lock-work-may-rewrite = Под этой блокировкой может быть перезаписана вся таблица
lock-work-rewrites = Под этой блокировкой перезаписывается вся таблица
lock-holder = Придётся ждать { $backend }: { $query }
lock-safer-concurrently = Безопаснее: добавить CONCURRENTLY и выполнить вне транзакции
lock-safer-not-valid = Безопаснее: добавить ограничение как NOT VALID, затем отдельно выполнить VALIDATE CONSTRAINT
lock-safer-index-first = Безопаснее: CREATE UNIQUE INDEX CONCURRENTLY, затем ADD CONSTRAINT … USING INDEX
lock-safer-check-first = Безопаснее: сначала добавить CHECK (… IS NOT NULL) NOT VALID и проверить его
lock-safer-one-by-one = Безопаснее: DROP INDEX CONCURRENTLY, по одному индексу, вне транзакции
lock-safer-index-partitions = Безопаснее: сначала построить индекс с CONCURRENTLY на каждой секции; тогда эта команда лишь присоединит их
lock-safer-key-partitions = Безопаснее: сначала добавить ключ как NOT VALID в каждую секцию и проверить его; тогда эта команда лишь присоединит их
lock-safer-unique-partitions = Безопаснее: сначала на каждой секции CREATE UNIQUE INDEX CONCURRENTLY и ADD CONSTRAINT … USING INDEX
lock-safer-index-then-refresh = Безопаснее: создать уникальный индекс по обычным столбцам представления, затем REFRESH … CONCURRENTLY
lock-safer-backfill = Безопаснее: добавить обычный столбец с NULL и заполнить его порциями
backend-ends = Какой сеанс будет завершён
backend-transaction = в транзакции { $age }
backend-blocks = Он блокирует PID { $pids }
backend-blocks-nobody = Он никого не блокирует

## The window

window-second = второе окно
window-second-text = Этот профиль уже открыт в другом окне ide99. Агенты и история остаются с ним.
window-audit-problem = Агентам отказано, потому что их вызовы нельзя записать в журнал: { $reason }
window-not-listening = Агенты не могут подключиться к этому окну: { $reason }
window-demo-failed = Не удалось запустить демо: { $reason }
window-tabs-problem = Не удаётся записать вкладки, и при выходе несохранённый текст пропадёт: { $reason }
screen-editor = Редактор
screen-history = История
screen-health = Состояние
screen-agents = Агенты
show-editor = Показать редактор
show-history = Показать историю
show-health = Показать проверки состояния
show-agents = Показать агентов
name-sql = SQL
name-facts = Что произойдёт
name-tabs = Вкладки
toast-dismiss = Закрыть сообщение
button-cancel = Отмена
button-close = Закрыть
button-close-tab = Закрыть вкладку
button-connect = Подключиться
button-continue = Откатить и продолжить
button-copy = Копировать
button-delete = Удалить
button-overwrite = Перезаписать файл
button-quit-anyway = Выйти и потерять
button-reload = Загрузить файл
button-reconnect = Повторить
button-refresh = Обновить
button-run-anyway = Выполнить на prod
list-loading = Загрузка…
list-empty = Пусто
list-no-match = Ничего не найдено
list-open-hint = Enter или двойной щелчок открывает SQL
menu-title = Меню
menu-palette = Команды…
menu-palette-hint = Введите название команды
menu-context = Меню элемента в фокусе
menu-next-pane = Следующая панель
menu-previous-pane = Предыдущая панель
menu-open = Открыть файл…
menu-save = Сохранить
menu-save-as = Сохранить как…
menu-find = Найти и заменить
menu-disconnect = Отключиться
menu-larger = Крупнее шрифт
menu-smaller = Мельче шрифт
menu-light = Светлая тема
menu-dark = Тёмная тема
menu-system-language = Язык системы
menu-english = English
menu-russian = Русский
menu-quit = Выйти
status-connecting = Подключение…
status-unreachable = Нет связи
status-agents-off = Агенты отключены
status-closed-to-agents = Закрыто для агентов
status-no-agents = Нет агентов
status-agents =
    { $n ->
        [one] { $count } агент
        [few] { $count } агента
       *[many] { $count } агентов
    }
question-quit = Выйти из ide99?
question-disconnect = Закрыть сеансы «{ $name }»?
question-reconnect = Сохранить и подключиться заново?
question-move = Перенести эту вкладку?
question-live-connection = Во вкладке на «{ $name }» открыта транзакция или выполняется запрос. Будет выполнен откат.
question-close-tab = Закрыть вкладку?
question-live-work = Во вкладке «{ $tab }» открыта транзакция или выполняется запрос. Изменения будут откачены.
question-unsaved = Текст вкладки «{ $tab }» не сохранён в файл.
question-changed = Файл «{ $tab }» изменился на диске
question-changed-text = Сохранение сотрёт то, что записала другая программа. Если загрузить файл, ваш текст можно вернуть отменой правки.
question-lose-text = Не удалось записать текст вкладки «{ $tab }»: { $reason }
question-lose-slow = диск не отвечает
question-production = { $name } — боевая база. Выполнить?
question-delete = Удалить «{ $name }»?
question-delete-text = Подключение и его пароль будут удалены. Сама база данных не изменится.

## Connections

sidebar-connections = Подключения
sidebar-no-connections = Пока нет сохранённых
sidebar-schema = Схема
sidebar-filter = Фильтр дерева
sidebar-ddl = Показать DDL
sidebar-rows = Открыть строки таблицы
sidebar-copy = Копировать имя
sidebar-new-tab = Открыть вкладку на этой базе
sidebar-refresh = Обновить дерево
sidebar-stop = Прервать подключение или загрузку
sidebar-disconnect = Отключиться от этой базы
sidebar-databases = Другие базы
connection-new = Новое подключение
connection-edit = Изменить подключение
connection-pick = Открыть подключение…
connection-new-tab = Открыть вкладку на этом подключении
connection-close = Закрыть это подключение
connection-reconnect = Подключиться заново
connection-closed = Эта вкладка относится к «{ $name }», а это подключение закрыто.
connection-missing = Эта вкладка относится к «{ $name }», а такого подключения нет.
connection-none = Нет подключения
connection-none-text = Выберите сохранённое подключение или добавьте новое, вставив его URL.
connection-demo-starting = Запускаем демо…
connection-demo-text = Отдельный PostgreSQL с учебным магазином. При выходе он будет удалён.
connection-no-keyring = Хранилище паролей недоступно, поэтому пароль не сохранён. Его придётся вводить каждый раз.
environment-local = Local
environment-dev = Dev
environment-stage = Stage
environment-prod = Prod
form-url = Вставьте URL или заполните поля
form-name = Название
form-database = База данных
form-host = Сервер
form-port = Порт
form-user = Пользователь
form-password = Пароль
form-password-hint = В хранилище паролей системы
form-password-kept = Без изменений
form-password-for = Пароль для { $name }
form-tls = Режим TLS
form-ssh = Туннель SSH
form-environment = Окружение
form-read-only = Только чтение
form-agents = Открыто для агентов
form-test = Проверить
form-import = Импорт…
form-import-title = Импорт подключения
form-import-text = Из файла служб и .pgpass. Пароли остаются в этих файлах.
form-import-none = Службы не заданы, а в .pgpass нет ни одного сервера.
form-import-choose = Заполнить форму
form-other-options = А также: { $options }
form-save = Сохранить и открыть
form-works = Есть связь с PostgreSQL { $version }

## The editor

editor-hint = Введите SQL; { $keys } выполнит его
editor-focus = Перейти в редактор
editor-back = Закрыть поиск и вернуться в редактор
editor-undo = Отменить
editor-redo = Повторить
editor-cut = Вырезать
editor-paste = Вставить
editor-select-all = Выделить всё
editor-comment = Переключить комментарий
editor-duplicate = Дублировать строки
editor-complete = Дополнить
tab-query = Запрос { $n }
tab-new = Новая вкладка
tab-next = Следующая вкладка
tab-previous = Предыдущая вкладка
tab-pick = Перейти к вкладке…
tab-move = Перенести вкладку на другое подключение…
tab-move-hint = Выберите подключение для «{ $tab }»
tab-proposal = Предложение
tab-reloaded = Файл «{ $tab }» изменился на диске и загружен заново.
tab-proposed = «{ $client }» предложил SQL в новой вкладке. Ничего не выполнено.
tab-from-agent = Этот SQL предложил агент «{ $client }». Перед любым изменением откроется предпросмотр.
find-title = Найти
find-replacement = Заменить на
find-replace = Заменить
find-replace-all = Заменить все
find-previous = Предыдущее совпадение
find-next = Следующее совпадение
find-matches =
    { $n ->
        [one] { $count } совпадение
        [few] { $count } совпадения
       *[many] { $count } совпадений
    }
find-replaced = Заменено: { $count }
run-statement = Выполнить
run-at-caret = Выполнить запрос или выделенное
run-cancel-statement = Прервать запрос
run-closed = Подключение «{ $name }» не открыто. Ничего не выполнено.
run-script = Выполнить весь скрипт
run-explain = План запроса
run-analyze = Измерить и откатить
run-cancel = Прервать
run-cancelled = Прервано.
run-running = Выполняется…
run-busy = В этой вкладке ещё выполняется запрос. Прервите его или откройте другую вкладку.
transaction-idle = Автофиксация
transaction-open = Транзакция открыта
transaction-failed = Ошибка в транзакции
transaction-open-text = Открыта транзакция. Её изменений пока никто не видит.
transaction-failed-text = В транзакции ошибка: её можно только откатить.
transaction-elsewhere = Транзакция в другой вкладке
transaction-commit = Зафиксировать
transaction-rollback = Откатить

## Results

results-none = Результатов пока нет
results-none-text = Выполните запрос или дважды щёлкните таблицу, чтобы увидеть её строки.
results-rows = Результат
results-messages = Сообщения
results-no-rows = Нет строк
results-inspector = Просмотр ячейки
results-copy = Копировать выделенное с заголовками
results-focus = Перейти к результатам
results-copy-cells = Копировать выделенное
results-select-all = Выделить все ячейки
results-sort = Сортировать по этому столбцу
results-partial = Прервано: получены не все строки
results-notices =
    { $n ->
        [one] { $count } замечание
        [few] { $count } замечания
       *[many] { $count } замечаний
    }
results-paused = Пауза: достигнут лимит { $size }. Запрос ещё открыт.
results-fetch-more = Получить ещё
results-stop = Остановить
results-earlier = Более ранних сообщений пропущено: { $count }
results-left-out = Уведомления шли слишком быстро; пропущено: { $count }
script-stopped = Скрипт остановлен на строке { $line }, команда { $number } из { $total }.
script-unsure = Точно зафиксировано: { $count }. Проверьте, не выполнилась ли и эта команда.
script-committed =
    { $n ->
        [0] Ничего не зафиксировано.
        [one] Зафиксирована { $count } команда.
        [few] Зафиксированы { $count } команды.
       *[many] Зафиксировано { $count } команд.
    }
script-pending = Остаётся в открытой транзакции: { $count }.
script-doomed = В сбойной транзакции, которую можно только откатить: { $count }.
script-uncommitted = В транзакции, которую прервала ошибка: { $count }.
script-here = Остановка здесь
script-continue = Продолжить со строки { $line }
script-redo = Откатить и продолжить со строки { $line }
script-skip = Пропустить и продолжить
script-resume = Продолжить остановленный скрипт
script-resume-after = Пропустить запрос с ошибкой и продолжить
failure-detail = Подробности: { $text }
failure-hint = Подсказка: { $text }
export-title = Экспорт…
export-spreadsheet = Экспорт в CSV для электронных таблиц…
export-csv = Экспорт в CSV с точными значениями…
export-json = Экспорт в JSON…
export-markdown = Экспорт в Markdown…
export-done = Сохранено в { $path }: { $rows }
export-partial = В { $path } попала только полученная часть результата: { $rows }.
plan-title = План
plan-time = Своё время
plan-cost = Своя стоимость
plan-rows = Ожидается строк
plan-rows-actual = Строк / ожидалось
plan-measured = Выполнение { $run }, планирование { $planned }, откачено
plan-estimated = Только оценки: запрос не выполнялся
history-search = Поиск по запросам
history-empty = История пока пуста
history-empty-text = Здесь хранятся выполненные вами запросы; пароли в них скрыты.

## Health

health-checking = Проверяем базу данных…
health-failed = Не удалось выполнить проверки
health-summary =
    { $n ->
        [0] Проблем не найдено
       *[other] Требуют внимания: { $count }
    }
health-blocking-tree = Кто кого блокирует
health-open-fix = Открыть исправление
health-refresh = Повторить проверки
health-fix-tab = Исправление
check-size = Размер
check-size-well = База данных и её крупнейшие таблицы.
check-cache-hit = Попадания в кеш
check-cache-hit-well = Чтение идёт в основном из общих буферов, либо данных для оценки мало.
check-cache-hit-unwell = Чтение часто идёт мимо общих буферов.
check-cache-hit-fix = Поищите большие сканирования. Если просто вырос объём данных, увеличьте shared_buffers.
check-connections = Соединения
check-connections-well = Свободные соединения есть.
check-connections-unwell = Соединения заканчиваются.
check-connections-fix = Закройте простаивающие соединения, уменьшите пулы приложений или добавьте PgBouncer.
check-long-queries = Долгие запросы
check-long-queries-well = Долгих запросов нет.
check-long-queries-unwell = Есть долго выполняющиеся запросы.
check-long-queries-fix = Изучите их планы, отмените ненужные и задайте statement_timeout.
check-idle-transactions = Простаивающие транзакции
check-idle-transactions-well = Забытых транзакций нет.
check-idle-transactions-unwell = Простаивающие транзакции держат блокировки и мешают очистке.
check-idle-transactions-fix = Приложение должно завершать транзакции; задайте idle_in_transaction_session_timeout.
check-blocking = Блокировки
check-blocking-well = Сеансы не ждут друг друга.
check-blocking-unwell = Одни сеансы задерживают другие.
check-blocking-fix = Дождитесь завершения сеанса в корне дерева или завершите его.
check-bloat = Раздувание
check-bloat-well = Крупных полупустых таблиц и индексов не видно.
check-bloat-unwell = По статистике эти объекты пусты более чем наполовину.
check-bloat-fix = После VACUUM место используется повторно. Вернуть его можно через pg_repack или VACUUM FULL (блокирует таблицу).
check-vacuum = Очистка
check-vacuum-well = Очистка и анализ успевают.
check-vacuum-unwell = Очистка или анализ отстают.
check-vacuum-fix = Выполните VACUUM для этих таблиц. Если повторится, уменьшите autovacuum_vacuum_scale_factor.
check-wraparound = Зацикливание номеров транзакций
check-wraparound-well = До зацикливания далеко.
check-wraparound-unwell = Возраст транзакций растёт. Около 2,1 млрд сервер перестанет принимать запись.
check-wraparound-fix = Завершите старые транзакции, удалите ненужные слоты и выполните VACUUM (FREEZE) для старейших таблиц.
check-sequences = Последовательности
check-sequences-well = До предела последовательностям далеко.
check-sequences-unwell = Некоторые последовательности близки к пределу.
check-sequences-fix = Переведите столбец и последовательность на bigint. Учтите: таблица перезапишется под исключительной блокировкой.
check-unused-indexes = Неиспользуемые индексы
check-unused-indexes-well = Крупных неиспользуемых индексов нет.
check-unused-indexes-unwell = На этом сервере эти индексы не использовал ни один запрос.
check-unused-indexes-fix = Они замедляют запись. Прежде чем удалять, вспомните о репликах и редких задачах.
check-duplicate-indexes = Повторяющиеся индексы
check-duplicate-indexes-well = Индексы не повторяют друг друга.
check-duplicate-indexes-unwell = Некоторые индексы перекрыты другими.
check-duplicate-indexes-fix = Удалите перекрытый индекс.
check-invalid-indexes = Нерабочие индексы
check-invalid-indexes-well = Все индексы рабочие.
check-invalid-indexes-unwell = Запросы не могут использовать эти индексы.
check-invalid-indexes-fix = Если индекс не строится прямо сейчас, перестройте или удалите его.
check-replication-lag = Отставание реплик
check-replication-lag-well = Отстающих реплик не обнаружено.
check-replication-lag-unwell = Репликация отстаёт или прервана.
check-replication-lag-fix = Проверьте сеть, диск и долгие запросы на реплике.
check-replication-slots = Слоты репликации
check-replication-slots-well = Простаивающих и отстающих слотов нет.
check-replication-slots-unwell = Слоты удерживают WAL, и он может заполнить диск.
check-replication-slots-fix = Перезапустите потребителя слота. Удаляйте слот, только если потребителя больше не будет.

## Agents

agents-accept = Принимать агентов
agents-toggle = Принимать агентов или перестать
agents-stop-all = Остановить всех
agents-stop-write = Остановить
agents-running = Агент выполняет { $sql } на { $name }
agents-stopped = Вызовы всех агентов остановлены, разрешения отозваны.
agents-connected = Подключены
agents-none = Агентов нет. Скопируйте настройки ниже в свой клиент.
agents-off = Это окно не принимает агентов.
agents-revoke = Отозвать
agents-seen = с { $first } · активен { $last }
agents-trusted = Функции, которым доверено чтение
agents-trusted-hint = Каждая на своём подключении, пока не изменится определение
agents-configuration = Скопировать настройки клиента
agents-copied = Настройки для { $client } скопированы.
grant-ask = Спрашивает обо всём
grant-read-only = Только чтение
grant-confirm-each = Запись с подтверждением
log-title = Журнал аудита
log-filter = Клиент, подключение, инструмент или SQL
log-empty = Вызовов пока не было
log-empty-text = Каждый вызов агента записывается сюда до выполнения.
log-unreadable = Не удалось прочитать журнал
log-note = Заметка
log-asking = Ждёт
log-joined = Повтор
log-denied = Отклонён
log-running = Идёт
log-succeeded = Выполнен
log-failed = Ошибка
log-cancelled = Прерван
log-unknown = Неизвестно
sample-try = Запустить демо-агента
sample-title = Демо-агент
sample-text = Готовый сценарий, который подключается как обычный клиент MCP: читает, затем просит изменить одни заказы, удалить другие и удалить таблицу. Потом всё можно вернуть в «Изменениях».

## Изменения и отмена

screen-changes = Изменения
show-changes = Показать изменения
form-undo = Хранить изменённые строки на этом компьютере для отмены
recovery-undo = Можно отменить. Значения последовательностей, уведомления и всё, что покинуло базу, останутся.
recovery-restore = Можно восстановить, но не отменить в точности: { $reason }.
recovery-script = Нельзя отменить: { $reason }. Будет сохранена копия в виде скрипта восстановления.
recovery-script-kept = Нельзя отменить: { $reason }. Сохранена копия в виде скрипта восстановления.
recovery-lost = Нельзя отменить: { $reason }. Копия не сохраняется.
recovery-unknown = Неизвестно, можно ли это отменить.
recovery-looking = Пока неизвестно, можно ли это отменить.
changes-all-connections = Все подключения
changes-empty = Изменений пока нет
changes-empty-text = Здесь появится то, что фиксируют агенты, и ваши команды на продакшене. Всё это можно отменить.
changes-off = Для этого подключения отмена выключена.
changes-unreadable = Не удаётся прочитать сохранённое изменение: { $reason }
changes-by-person = Вы
changes-by-undo = Ваша отмена
changes-took-back = Отмена команды
changes-can-undo = Можно отменить
changes-can-restore = Восстановимо
changes-has-script = Есть копия
changes-no-undo = Без отмены
changes-undone = Отменено
changes-in-doubt = Выясняется
changes-unknown = Исход неизвестен
changes-rolled-back = Не зафиксировано
changes-tables = Таблицы
changes-rows = Строки до и после
changes-rows-unreadable = Не удаётся прочитать строки
changes-before = до
changes-after = после
changes-deleted = удалена
changes-inserted = вставлена
changes-did-delete = удаление ({ $rows })
changes-did-update = изменение ({ $rows })
changes-did-insert = вставка ({ $rows })
changes-page = Строки с { $first } по { $last } из { $total }
changes-next = Дальше
changes-previous = Назад
changes-reveal = Показать
changes-committed = Зафиксировано. Изменено: { $rows }.
changes-committed-for-good = Зафиксировано. Изменено: { $rows }. Отменить это нельзя.
changes-copy-kept = Зафиксировано. Копия удалённого сохранена.
changes-doubt-open = Пока неизвестно, зафиксировано ли это изменение в «{ $name }». ide99 спрашивает сервер, пока подключение открыто: { $sql }
changes-doubt-committed = Ответ на изменение в «{ $name }» потерялся. Сервер сообщает, что оно зафиксировано: { $sql }
changes-doubt-rolled-back = Ответ на изменение в «{ $name }» потерялся. Сервер сообщает, что оно не зафиксировано: { $sql }
changes-doubt-unknown = Ответ на изменение в «{ $name }» потерялся, и сервер не может сказать, зафиксировано ли оно. Проверьте данные: { $sql }
changes-copy-script = Скопировать отмену как SQL
changes-save-script = Сохранить отмену в SQL-файл…
changes-script-copied = Скрипт в буфере обмена. Ничего не выполнялось.
changes-script-too-long = Скрипт слишком велик для буфера обмена. Сохраните его в файл.
changes-script-saved = Скрипт сохранён в { $path }. Ничего не выполнялось.
changes-delete = Удалить сохранённое об этом изменении…
changes-delete-all = Удалить всё сохранённое…
changes-delete-question =
    { $n ->
        [1] Удалить сохранённое об этом изменении?
       *[other] Удалить сохранённое об изменениях ({ $count })?
    }
changes-delete-text = Сохранённые строки будут удалены с этого компьютера, а без них отмена невозможна. База данных не затрагивается.
undo-last = Отменить последнее изменение данных
undo-selected = Отменить выбранное изменение…
undo-since = Отменить всё, что этот агент сделал с тех пор…
undo-since-short = Отменить всё от агента с этого места…
undo-offer = Отменить…
undo-restore = Восстановить…
undo-nothing = Для этого подключения нет сохранённых изменений.
undo-done = Отменено. Изменено: { $rows }.
undo-restored = Восстановлено. Изменено: { $rows }.
undo-title =
    { $n ->
        [1] Отменить это изменение?
       *[other] Отменить изменения ({ $count }), начиная с последнего?
    }
undo-title-restore =
    { $n ->
        [1] Восстановить строки этого изменения?
       *[other] Восстановить строки изменений ({ $count }), начиная с последнего?
    }
undo-title-impossible = Это изменение нельзя отменить
undo-title-refused = Отмена не выполнена
undo-writes = Что отменяется
undo-trying = Идёт проба в транзакции, которая будет откачена…
undo-not-exact = Это не точная отмена: { $reason }.
undo-in-table = В { $table }: { $what }
undo-will-delete = удаление ({ $rows })
undo-will-update = возврат прежних значений ({ $rows })
undo-will-insert = возврат удалённого ({ $rows })
undo-no-rows = Возвращать нечего.
undo-what-differs = Что будет отличаться
undo-no-difference = Проба не показала отличий, но триггеры сработают.
undo-differs = В { $table } триггеры задают { $what }
undo-by-triggers = Триггеры также пишут в { $table }: { $what }
undo-stays = Сделанное триггерами в { $table } останется: { $what }
undo-what-stays = Значения последовательностей, уведомления и всё, что покинуло базу, останутся как есть.
undo-choose-restore = Восстановить, хоть и не в точности
undo-run = Откатить
undo-run-restore = Восстановить
undo-conflicts = База данных с тех пор изменилась, поэтому ничего не записано.
undo-conflict-changed = Строка { $table }, где { $what }, изменилась:
undo-conflict-taken = В { $table } уже есть другая строка, где { $what }
undo-conflict-gone = Строки { $table }, где { $what }, больше нет
undo-conflict-dependents = Каскад затронул бы в { $table } то, что не было сохранено: { $what }
undo-conflict-skipped = Триггер или другой сеанс помешал вернуть в { $table }: { $what }
undo-conflict-shape = Таблицы { $table } больше нет, или изменились её имя, столбцы, триггеры или правила
undo-value-kept = было
undo-value-now = сейчас

## Данные таблицы

data-refresh = Обновить строки
data-count = Посчитать строки
data-counting = Подсчёт…
data-about = Строк: ~{ $count }
data-first-rows =
    { $n ->
        [one] Загружена { $count } строка
        [few] Загружены { $count } строки
       *[many] Загружено { $count } строк
    }
data-as-query = Открыть эти строки как запрос
data-import = Импортировать в эту таблицу…
data-referenced = Перейти к строке по ссылке
data-referring = Строки, которые ссылаются на эту…
data-back = Назад, к прежним строкам
data-forward = Вперёд, к следующим строкам
data-pick-table = Какая таблица?
data-missing = Таблицы { $table } нет.
filter-focus = Отфильтровать строки
filter-hint = Условие, затем Enter
filter-bad = Фильтр должен быть одним условием с закрытыми кавычками и скобками. Для сортировки щёлкните заголовок.
filter-by-cell = Фильтр по этой ячейке…
filter-equal = Только это значение
filter-different = Всё, кроме этого значения
filter-greater = Больше этого значения
filter-less = Меньше этого значения
filter-null = Только NULL
filter-not-null = Всё, кроме NULL
filter-clear = Сбросить фильтр
column-menu = Столбцы…
column-hide = Скрыть этот столбец
column-pick = Показать или скрыть столбец…
column-show-all = Показать все столбцы по порядку
column-freeze = Закрепить или открепить столбцы до этого
column-left = Сдвинуть столбец влево
column-right = Сдвинуть столбец вправо
column-hidden = Скрыто: { $count }
results-form = Одна строка в виде формы
results-row-of = Строка { $row } из { $count }
results-previous-row = Предыдущая строка
results-next-row = Следующая строка
results-find = Найти в загруженных строках
results-find-next = Следующая найденная ячейка
results-find-previous = Предыдущая найденная ячейка
results-pin = Закрепить результат или закрыть закреплённый
results-pinned = Закреплённый { $n }
results-count = Количество { $count }
results-sum = Сумма { $sum } · Среднее { $average }
results-sort-paused = Этот тип сортирует сервер. Сначала загрузите остальное или остановите загрузку.
copy-as = Копировать как…
copy-insert = Копировать как INSERT
copy-json = Копировать как JSON
copy-markdown = Копировать как Markdown
copy-in-list = Копировать как список для IN
copy-path = Копировать путь в JSON
export-running = Экспорт всех строк. Готово: { $count }
sidebar-import = Импортировать в выбранную таблицу…
sidebar-dump = Сделать дамп выбранной таблицы или базы…

## Правка строк

edit-cell = Изменить ячейку
edit-large = Изменить в большом редакторе
edit-choose = Выбрать значение…
edit-null = Записать NULL
edit-default = Записать DEFAULT
edit-paste = Вставить в ячейки
edit-add = Добавить строку
edit-duplicate = Дублировать строки таблицы
edit-delete = Удалить строки
edit-revert = Вернуть выбранное как было
edit-undo = Отменить последнюю правку ячеек
edit-discard = Отбросить изменения
edit-submit = Отправить изменения
edit-staged =
    { $n ->
        [one] Изменена и не отправлена { $count } строка
        [few] Изменены и не отправлены { $count } строки
       *[many] Изменено и не отправлено { $count } строк
    }
edit-title = Значение для { $column }
edit-stage = Принять · Enter
edit-lines-hint = Shift+Enter начинает новую строку.
edit-list-hint = По элементу в строке, NULL для пустого. Новая строка: Shift+Enter.
edit-search = Поиск в { $table }
edit-search-hint = Первые подходящие строки. Выбор стрелками.
edit-no-choices = Этот столбец не внешний ключ, не перечисление и не boolean.
edit-no-room = Блок не помещается справа или снизу от этой ячейки. Ничего не вставлено.
edit-too-many = Можно изменить не больше { $count } строк за раз. Для большего напишите SQL или импортируйте файл.
value-menu = Значение…
value-load = Загрузить значение из файла…
value-save = Сохранить значение в файл…
value-saved = Значение сохранено в { $path }.
value-tree = Дерево
value-text = Текст
value-copy-path = Копировать путь
value-too-long = Значение больше 4 МБ здесь изменить нельзя.
value-has-nul = В { $column } нельзя записать символ NUL.
value-bad-json = Для { $column } нужен JSON, а это не он: { $reason }.
value-bad-hex = Для { $column } нужны пары шестнадцатеричных цифр.
value-bad-line = Строка { $line } начинается с кавычки, поэтому должна быть целой строкой JSON.
locked-connection = Подключение только для чтения
locked-waiting = Пока неизвестно, можно ли изменять эти строки.
locked-failed = Только чтение: { $reason }
locked-uncommitted = таблица ещё не зафиксирована
locked-no-table = Только чтение: нет столбцов из таблицы
locked-several-tables = Только чтение: столбцы из нескольких таблиц
locked-self-join = Только чтение: запрос читает таблицу дважды
locked-not-a-query = Только чтение: это не простой запрос
locked-view = Только чтение: представление или внешняя таблица
locked-no-key = Только чтение: у таблицы нет ключа. Для правки откройте её из дерева
locked-key-missing = Только чтение: в результате нет ключа ({ $key })
locked-generated = Значения { $column } создаёт сервер, изменить их нельзя.
locked-computed = Столбец { $column } вычислен или повторён, изменить его нельзя.
locked-no-row = Здесь нет строки таблицы.
submit-title =
    { $n ->
        [one] Отправить { $count } изменение?
        [few] Отправить { $count } изменения?
       *[many] Отправить { $count } изменений?
    }
submit-run = Отправить · Ctrl+Enter
submit-run-production = Отправить на продакшен · Ctrl+Enter
submit-with-undo = Одна транзакция, значения передаются параметрами. Если команда найдёт не ровно одну строку, ничего не запишется. Прежние строки сохранятся для отмены.
submit-without-undo = Одна транзакция, значения передаются параметрами. Если команда найдёт не ровно одну строку, ничего не запишется. Для этого подключения отмена выключена.
submit-in-transaction = Изменения войдут в открытую транзакцию вкладки; зафиксируйте или откатите её сами. Для отмены ничего не сохранится.
submit-overwrites = Строк, изменённых другими после вашей правки: { $count }. Ваши значения запишутся поверх.
submit-done = Отправлено изменений: { $count }.
submit-failed = Ничего не записано. { $reason }
submit-unknown = Неизвестно, записаны ли изменения. { $reason }
fault-row = Строка { $table } с { $key }
fault-new-row = Новая строка { $table }
fault-changed = Ничего не записано. { $row } изменилась после загрузки, теперь в ней { $what }. Отправьте ещё раз, чтобы записать своё.
fault-gone = Ничего не записано. { $row } больше не существует.
fault-ambiguous = Ничего не записано. { $row } неотличима от других: таких найдено { $what }.
fault-skipped = Ничего не записано. { $row } пропущена из-за триггера, политики или одного из предыдущих изменений.
fault-rejected = Ничего не записано. { $row } отклонена. { $what }
fault-revert = Отказаться от этого изменения
question-staged = Во вкладке «{ $tab }» есть неотправленные изменения строк. Они будут потеряны.
question-staged-anywhere = Есть неотправленные изменения строк. Они будут потеряны.

## Импорт, дамп и восстановление

import-command = Импортировать файл CSV…
import-title = Импорт { $file }
import-table = Куда
import-new-table = В новую таблицу
import-table-name = Имя таблицы
import-encoding = Кодировка
import-separator = Разделитель
import-comma = Запятая
import-semicolon = Точка с запятой
import-tab = Табуляция
import-bar = Черта
import-title-rows = Пропустить строк
import-header = Есть заголовок
import-mark = Числа
import-mark-point = С точкой: 1,234.5
import-mark-comma = С запятой: 1.234,5
import-order = Даты
import-day-first = День, месяц, год
import-month-first = Месяц, день, год
import-year-first = Год, месяц, день
import-unset = Не выбрано
import-columns = Столбцы файла
import-column = Чем станет этот столбец
import-column-name = Имя выбранного столбца
import-left-out = Пропустить
import-preview = Первые строки файла
import-reading = Чтение файла…
import-rows =
    { $n ->
        [one] { $count } строка, одной транзакцией
        [few] { $count } строки, одной транзакцией
       *[many] { $count } строк, одной транзакцией
    }
import-no-name = Таблице и каждому столбцу нужно имя.
import-no-columns = Выберите, куда попадёт хотя бы один столбец.
import-ask-mark = В строке { $line } стоит «{ $value }», и по файлу не понять, что значат его знаки. Выберите в поле «Числа».
import-ask-order = В строке { $line } стоит «{ $value }», и по файлу не понять, где день. Выберите в поле «Даты».
import-run = Импортировать · Ctrl+Enter
import-done = В { $table } импортировано: { $rows }.
dump-command = Сделать дамп базы…
dump-title = Дамп в { $file }
dump-done = Дамп сохранён в { $path }.
dump-failed = Дамп не сохранён. { $reason }
restore-command = Восстановить из дампа…
restore-title = Восстановление из { $file }
restore-text = pg_restore выполнит всё, что есть в дампе, одной транзакцией. Отменить это нельзя.
restore-owners = Сохранить владельцев и права из дампа
restore-replace = Удалить и заменить существующее
restore-replace-text = Каждая таблица из дампа потеряет свои нынешние строки.
restore-run = Восстановить · Ctrl+Enter
restore-done = Дамп { $path } восстановлен.
transfer-hide = Продолжить работу
transfer-reveal = Показать импорт, дамп или восстановление
transfer-busy = Импорт, дамп или восстановление ещё выполняется.
transfer-failed = Не выполнено.
transfer-not-loaded = Ничего не загружено. { $reason }

## Объекты

kind-table = таблица
kind-view = представление
kind-materialized-view = материализованное представление
kind-foreign-table = сторонняя таблица
kind-function = функция
kind-procedure = процедура
kind-type = тип
kind-domain = домен
kind-column = столбец
kind-schema = схема
kind-trigger = триггер
kind-policy = политика
kind-sequence = последовательность
kind-constraint = ограничение
kind-index = индекс
kind-extension = расширение
kind-role = роль
sidebar-routines = Функции
sidebar-sequences = Последовательности
sidebar-types = Типы
sidebar-extensions = Расширения
sidebar-roles = Роли
sidebar-partitions = Секции
sidebar-design = Изменить таблицу…
sidebar-diagram = Показать на диаграмме
finder-open = Найти объект или столбец…
finder-hint = Имя, схема.имя или таблица.столбец
finder-keys = Enter открывает; Shift+Enter открывает DDL таблицы

## Работа с SQL

editor-format = Форматировать SQL
editor-format-limit = За один раз можно отформатировать не больше { $size }.
editor-definition = Перейти к определению
editor-describe = Описать имя под курсором
editor-overloads = Какую открыть?
editor-unknown-name = Для имени под курсором определение не найдено.
editor-no-table = Такой таблицы нет
editor-no-column = Такого столбца нет
editor-bracket = Перейти к парной скобке
editor-caret-above = Добавить курсор выше
editor-caret-below = Добавить курсор ниже
editor-occurrence = Выделить и следующее вхождение
editor-go-to-line = Перейти к строке…
editor-line = Строка, от 1 до { $count }
editor-no-line = Введите номер строки или строка:столбец.
editor-wrap = Переносить длинные строки
editor-parameters = Значения параметров
editor-parameter-limit = Параметров может быть не больше { $count }. Ничего не выполнено.
button-go = Перейти
button-rename = Переименовать
tab-rename = Переименовать вкладку…
tab-name = Название
tab-left = Сдвинуть вкладку влево
tab-right = Сдвинуть вкладку вправо
tab-reopen = Вернуть закрытую вкладку
snippet-save = Сохранить как шаблон…
snippet-name = Слово для вызова
snippet-bad-name = Имя шаблона — одно слово, которое начинается с буквы. Ничего не сохранено.
snippet-delete = Удалить шаблон…
snippet-replace = Заменить шаблон { $name }?
snippet-really-delete = Удалить шаблон { $name }?
snippet-lost = Этот SQL будет потерян.

## Предпросмотр своих команд

run-preview = Выполнить с предпросмотром
review-title = Выполнить это на { $name }?
review-one-transaction = Команды выполняются в одной транзакции: все или ни одной.
review-own-transaction = В этой вкладке открыта транзакция. Предпросмотр не видит её изменений, и предел строк не действует: фиксируете или откатываете вы сами.
review-unmeasured = Сервер скрывает свои счётчики от этой роли, поэтому команды выполнятся как написаны, без предела строк и без отмены.
review-one-by-one = Это нельзя выполнить в одной транзакции ide99, поэтому команды выполнятся как написаны, без предела строк.
review-own-names = У этой вкладки свой путь поиска, своя роль или временные таблицы, которых предпросмотр не видит. Строки не подсчитаны.
review-unseen = Не удалось обратиться к базе, поэтому строки не подсчитаны. { $reason }

## Сравнение планов

plan-compare = Сравнить с прежним планом…
plan-compare-short = Сравнить
plan-earlier = Прежний
plan-later = Последний
plan-unmeasured = оценка
plan-gone = исчез
plan-new = новый
plan-changed = изменился
plan-cost-of = стоимость { $count }
plan-buffers =
    { $n ->
        [one] { $count } буфер
        [few] { $count } буфера
       *[many] { $count } буферов
    }
plan-advice = Подобрать индекс
plan-advice-none = Индекса, который помог бы этой команде, не нашлось.
plan-advice-costed = По оценке HypoPG стоимость плана снизится с { $before } до { $after }.
plan-advice-unverified = Выведено из плана и не проверено. Постройте индекс и сравните планы.

## Изменение таблицы

design-title = Изменение { $table }
design-table-name = Имя таблицы
design-table-comment = Комментарий к таблице
design-name = Столбец
design-type = Тип
design-default = По умолчанию
design-comment = Комментарий
design-generated = вычисляется
design-add-column = Добавить столбец
design-keys = Ключи и индексы
design-primary-key = Первичный ключ
design-unique = Уникальность
design-foreign-key = Внешний ключ
design-check = Проверка
design-index = Индекс
design-key-columns = Столбцы через запятую
design-references = На что ссылается: users (id) ON DELETE CASCADE
design-condition = Условие
design-index-columns = Столбцы или выражения через запятую
design-index-filter = Только строки, где… (необязательно)
design-drop = Удалить { $name }
design-keep = Оставить { $name }
design-dropped = будет удалён
design-safer = Щадящие формы: меньше блокировок
design-write = Составить SQL · Ctrl+Enter
design-gone = Этой таблицы больше нет.
design-unchanged = Пока ничего не изменено.
design-incomplete = Не заполнено имя, тип или поле ключа.
design-repeated = Два столбца называются { $text }.
design-too-long = Имя { $text } длиннее допустимых 63 байт.
design-not-sql = { $text } — не цельный фрагмент SQL: проверьте кавычки и скобки, уберите точки с запятой и комментарии.
design-unknown-column = В таблице нет столбца { $text }.

## Диаграмма

screen-diagram = Диаграмма
diagram-schema = Диаграмма схемы
diagram-open = Открыть выбранную таблицу
diagram-neighbours = Оставить эту таблицу и её соседей
diagram-search = Искать на диаграмме
diagram-search-hint = Таблица или столбец
diagram-next = Следующая таблица
diagram-previous = Предыдущая таблица
diagram-zoom-in = Приблизить
diagram-zoom-out = Отдалить
diagram-fit = Показать диаграмму целиком
diagram-columns = Показать или скрыть столбцы таблиц
diagram-refresh = Перестроить диаграмму
diagram-export = Сохранить диаграмму в SVG…
diagram-tables =
    { $n ->
        [one] { $count } таблица
        [few] { $count } таблицы
       *[many] { $count } таблиц
    }
diagram-empty = Нет таблиц для диаграммы
diagram-failed = Не удалось построить диаграмму

screen-hidden = Скрытые столбцы
show-hidden = Показать столбцы, скрытые от агентов
sidebar-hide = Скрыть от агентов или показать
sidebar-hidden = скрыт
column-agents = Скрыть столбец от агентов или показать
fact-setting = Выполняется с параметром { $name } = { $value }
fact-steps = Одной транзакцией это не выполнить. Шагов: { $count }; если один не удастся, предыдущие останутся в силе.
fact-step-line = Шаг { $number }: строка { $lines }, { $how }
fact-step-lines = Шаг { $number }: строки { $lines }, { $how }
fact-step-transaction = в транзакции
fact-step-alone = вне транзакции
fact-nulled = Вместо этих скрытых столбцов запрос получит NULL: { $names }
hidden-about = Агенты не получают ни значений этих столбцов, ни вычисленного по ним. По звёздочке они видят NULL. Вы по-прежнему видите всё.
hidden-refresh = Обновить список скрытых столбцов
hidden-accept-all = Скрыть все предложенные
hidden-grants = Права в виде SQL
hidden-grants-tab = Права на столбцы
hidden-pattern = Шаблон
hidden-pattern-hint = email, users.phone, billing.*.*
hidden-add = Добавить
hidden-no-pattern = Напишите столбец, таблица.столбец или схема.таблица.столбец; * означает любой текст.
hidden-none = В этой базе нет скрытых столбцов
hidden-review = Посмотреть
hidden-unreadable = Агенты ничего не получают в этом подключении: список скрытых столбцов не читается или не сохраняется. { $reason }
hidden-unmatched-text = Правилу { $rule } не соответствует ни один столбец, и оно ничего не скрывает от агентов.
hidden-unmatched = Нет подходящих столбцов
hidden-is-rule = Правило
hidden-is-suggested = Совет
hidden-is-hidden = Скрыт
hidden-is-shown = Виден
hidden-personal = Похоже на личные данные
hidden-secret = Секрет, судя по имени
hidden-chosen = Ваш выбор
hidden-by-rule = По правилу { $name }
hidden-follows = Получен из { $name }
hidden-reads = Всё представление: оно читает { $name }
hidden-hide = Скрыть
hidden-show = Показать
hidden-forget = Удалить
hidden-now = { $name }: скрыто от агентов.
hidden-no-more = Агенты могут читать { $name }.
hidden-table-no-more = Таблица { $name } больше не скрыта целиком.
hidden-follows-text = Столбец { $name } скрыт, пока скрыт { $source }.
