# The Russian of what `worded!` defines in English. An id is an enum's name and a variant's.
# Numbers come as text, so no sentence may depend on a plural form.

## The guard's reasons

Reason-NoStatement = нет ни одной команды
Reason-SeveralStatements = команд несколько ({ $count }); в одном вызове допустима одна, а миграцию принимает db_ddl
Reason-TooLong = размер SQL в байтах: { $bytes }, а предел — 1 МиБ
Reason-HasNul = в SQL есть символ NUL
Reason-OpenQuoteOrComment = не закрыта кавычка или комментарий
Reason-BackslashCommand = команды с обратной косой чертой относятся к psql, а не к SQL
Reason-UnknownStart = ни одна команда SQL не начинается с «{ $start }»
Reason-ChangesRows = изменяются строки
Reason-ChangesRowsOf = { $verb } изменяет строки таблицы { $table }
Reason-NoWhere = { $verb } без WHERE
Reason-NoWhereOn = { $verb } для таблицы { $table } без WHERE
Reason-AlwaysTrue = у { $verb } для таблицы { $table } условие WHERE всегда истинно
Reason-MergesAll = у MERGE для таблицы { $table } нет условия, отбирающего строки
Reason-ChangesSettings = изменение pg_settings меняет параметр сеанса
Reason-SelectInto = SELECT INTO создаёт таблицу
Reason-LocksRows = блокируются строки
Reason-NotAQuery = это не запрос на чтение
Reason-ControlsTransaction = { $verb } управляет транзакцией, а каждый вызов — отдельная транзакция
Reason-UsesSession = { $verb } использует состояние сеанса, а общего сеанса у вызовов нет
Reason-OnLine = в строке { $line }: { $reason }
Reason-EmptyScript = в скрипте нет операторов, и он ничего не меняет
Reason-CannotBeTried = оператор нельзя выполнить в транзакции, а значит и в пробном прогоне
Reason-TooManySteps = скрипту нужно больше { $most } транзакций; отправьте его частями
Reason-NeverCommits = у BEGIN нет COMMIT: возможно, скрипт оборван
Reason-ChangesRole = выполняется от имени другой роли
Reason-ChangesWhatIsSeen = параметр { $name } может изменить набор видимых строк
Reason-LiftsRowSecurity = с таблицы { $table } снимается защита на уровне строк
Reason-ChangesPolicy = добавляется или меняется политика таблицы { $table }: её строки могут открыться другим ролям
Reason-Disables = у таблицы { $table } перестанет срабатывать { $kind }
Reason-ChangesOwner = OWNER TO передаёт объект и все права на него другой роли
Reason-Unlogs = после SET UNLOGGED сбой опустошит таблицу { $table }, а на репликах её не будет
Reason-DropsConstraintWithOthers = удаляется ограничение таблицы { $table } и всё, что от него зависит
Reason-NothingToDrop = { $name } не существует, и при удалении ничего не теряется
Reason-WidensColumn = столбец { $column } таблицы { $table } расширяется без потерь
Reason-LocksTable = LOCK блокирует другие сеансы
Reason-RunsCode = { $verb } выполняет код, который может сделать что угодно
Reason-ChangesPrivileges = { $verb } меняет права
Reason-Truncates = TRUNCATE удаляет все строки таблицы { $table }
Reason-TruncatesUnnamed = TRUNCATE очищает таблицы
Reason-ChangesDatabase = { $verb } изменяет базу данных
Reason-Maintenance = { $verb } — команда обслуживания
Reason-Notifies = NOTIFY отправляет сообщение
Reason-CopyNeedsStream = для COPY нужен поток данных; используйте SELECT или INSERT
Reason-CopyRunsProgram = COPY … PROGRAM выполняет команду операционной системы
Reason-CopyUsesFiles = COPY обращается к файлам сервера
Reason-Drops =
    DROP удаляет { $kind ->
        [table] таблицу
        [view] представление
        [index] индекс
        [sequence] последовательность
        [schema] схему
        [database] базу данных
        [type] тип
        [domain] домен
        [function] функцию
        [procedure] процедуру
        [trigger] триггер
        [policy] политику
        [rule] правило
        [role] роль
        [user] пользователя
        [extension] расширение
       *[other] объект ({ $kind })
    } { $name }
Reason-DropsUnnamed = DROP удаляет объекты
Reason-DestroysData = уничтожаются данные
Reason-ChangesSchema = { $verb } изменяет схему
Reason-ChangesRules = { $verb } { $kind } меняет то, что смогут делать последующие команды
Reason-UnreadableLanguage = функция на языке { $language } может сделать что угодно
Reason-ForeignFiles = сторонняя таблица обращается к файлам или программам сервера
Reason-DropsColumn = удаляется столбец { $column } таблицы { $table }
Reason-RetypesColumn = меняется тип столбца { $column } таблицы { $table }
Reason-LosesSomeColumn = столбец удаляется или меняет тип
Reason-DynamicSql = выполняется динамический SQL
Reason-ChangesNames = параметр может изменить смысл имён
Reason-OpenQuoteOrBracket = не закрыта кавычка или скобка
Reason-UnreadableStatement = проверка не может разобрать команду, которая начинается с «{ $start }»
Reason-Runs = выполняется { $verb }
Reason-InDefinedFunction = в функции, которую создаёт скрипт, { $reason }
Reason-Uses = используется { $step }: { $finding }
Reason-Reaches = по цепочке «{ $first } → { $last }»: { $finding }
Reason-ReachesThrough = по цепочке «{ $first } → { $between } → { $last }»: { $finding }
Reason-TooManyObjects = затронуто больше объектов, чем прослеживает проверка
Reason-Which = эта функция { $effect }
Reason-InWhich = внутри { $reason }
Reason-InWhoseQuery = в переданном ей запросе { $reason }
Reason-WhichIsWrittenIn = эта функция написана на языке { $language }, который проверка не читает
Reason-WhichIsForeign = за неё отвечает другая система, не видимая проверке
Reason-WhichIsCatalog = это системный каталог, и он будет изменён
Reason-WhichLocksRows = при этом блокируются строки
Reason-NamesHidden = назван скрытый столбец { $column }
Reason-ReadsHidden = читается скрытый столбец { $column }
Reason-UsesHiddenRow = звёздочка или строка целиком включает скрытый столбец { $column }
Reason-CopiesHidden = скрытый столбец { $column } передаётся дальше
Reason-MovesHidden = скрытый столбец { $column } может оказаться под другим именем
Reason-MayReadHidden = может быть прочитан любой столбец, а некоторые скрыты, например { $column }
Reason-ChangesEveryRow = изменяются все строки таблицы { $table }
Reason-ChangesMostRows = изменяется большинство строк таблицы { $table }
Reason-LosesTable = удаляется таблица { $table }
Reason-LosesRows = очищается таблица { $table }
Reason-LosesColumn = столбец { $column } таблицы { $table } удаляется или меняет тип
Reason-CountsAreOff = изменения нельзя измерить: на этом сервере выключен track_counts
Reason-TableIsUncounted = изменения нельзя измерить: этот сервер не считает строки таблицы { $table }
Reason-FunctionIsUncounted = изменения нельзя измерить: { $name }() действует вне транзакции

Effect-ChangesSetting = меняет параметр сеанса
Effect-EndsBackend = завершает сеанс на сервере
Effect-UsesSecondConnection = работает через второе соединение, которое само фиксирует изменения
Effect-ChangesRowsForGood = изменяет строки вне транзакции
Effect-ChangesTableForGood = изменяет таблицу вне транзакции
Effect-UsesFiles = обращается к файлам сервера
Effect-ChangesReplication = необратимо меняет репликацию
Effect-ChangesIsbnInput = меняет то, как сеанс читает ISBN
Effect-ChangesSequence = меняет последовательность
Effect-ResetsStatistics = сбрасывает статистику
Effect-CancelsQuery = отменяет запрос другого сеанса
Effect-TakesLastingLock = берёт блокировку, которая остаётся после вызова
Effect-SendsMessage = отправляет сообщение
Effect-ChangesServer = меняет состояние сервера
Effect-RunsItsArguments = выполняет код, указанный в её аргументах
Effect-IsVolatile = объявлена как VOLATILE и может иметь побочные эффекты
Effect-ChangesStrings = меняет правила чтения своих строковых констант

Step-Function = { $name }()
Step-Table = таблица { $name }
Step-View = представление { $name }
Step-MaterializedView = материализованное представление { $name }
Step-ForeignTable = сторонняя таблица { $name }
Step-Index = индекс { $name }
Step-Rule = правило { $name }
Step-Trigger = триггер { $name }
Step-EventTrigger = событийный триггер { $name }
Step-Policy = политика { $name }
Step-Constraint = ограничение { $name }
Step-Statistics = статистика { $name }
Step-Domain = домен { $name }
Step-Operator = оператор { $name }
Step-OperatorFamily = семейство операторов { $name }
Step-Cast = приведение { $from } к { $to }
Step-PartitionKey = ключ секционирования
Step-ColumnDefault = значение по умолчанию
Step-IdentityColumn = столбец идентификации
Step-More = …

## Plan findings

Message-ShareOfCost = { $percent }% оценки стоимости.
Message-ShareOfTime = { $percent }% времени ({ $ms } мс).
Message-ShareOfTimeInLoops = { $percent }% времени ({ $ms } мс, циклов: { $loops }).
Message-ReadsWholeTable = Читает всю таблицу, хотя условию { $filter } отвечает мало строк (около { $rows }). { $remedy }
Message-DiscardsNearlyAll = По условию { $filter } отброшено строк: { $removed }, оставлено не более { $most }. { $remedy }
Message-Discards = По условию { $filter } отброшено строк: { $removed }, оставлено: { $kept }. { $remedy }
Message-Spills = { $spill }. Увеличьте work_mem для этого запроса либо сократите число или ширину строк.
Message-Misjudged = Ожидалось строк: { $expected }, получено: { $actual } (расхождение ×{ $factor }). Выполните ANALYZE для таблиц под этим узлом; для зависимых столбцов и выражений поможет CREATE STATISTICS.
Message-VisitsTable = Обращений к таблице: { $rows }. После VACUUM сканирование только индекса обойдётся без них.
Message-SlowTrigger = Занимает { $ms } мс, вызовов: { $calls }.
Message-SlowConstraint = Занимает { $ms } мс, вызовов: { $calls }. Если это внешний ключ, создайте индекс по ссылающимся столбцам.

Remedy-Index = Может помочь индекс.
Remedy-JoinCondition = Условие равенства или индекс для соединения избавят от перебора всех пар.

Spill-Sort = Сортирует на диске { $kilobytes } КБ
Spill-Hash = Делит хеш-таблицу на пакеты на диске (пакетов: { $batches })
Spill-Groups = Записывает на диск { $kilobytes } КБ групп
Spill-Bitmap = Битовая карта не уместилась в памяти, и страницы перепроверяются построчно (страниц: { $pages })
Spill-Other = Записывает временные блоки (блоков: { $blocks })

## Health evidence

Evidence-DatabaseSize = база данных { $name }: { $size }
Evidence-TableSize = { $name }: около { $size } с TOAST, без индексов
Evidence-CacheHits = попаданий: { $percent }%, чтений блоков: { $reads }; shared_buffers — { $buffers }
Evidence-Connections = занято { $used } из { $room }
Evidence-LongQuery = PID { $pid } ({ $user }) выполняет запрос уже { $time }
Evidence-IdleTransaction = PID { $pid } ({ $user }) простаивает { $time } после запроса
Evidence-PreparedTransaction = подготовленная транзакция { $name } в базе { $database } с { $since }
Evidence-HiddenBackends = скрыто сеансов других ролей: { $count }; их покажет GRANT pg_read_all_stats
Evidence-Blocker = PID { $pid } ({ $backend }) напрямую блокирует другие сеансы ({ $count })
Evidence-WithQuery = { $evidence }: { $query }
Evidence-Bloat = { $name }: не используется около { $percent }% из { $size }
Evidence-NoStatistics = крупных таблиц без доступной этой роли статистики: { $count }; нужен ANALYZE или право SELECT
Evidence-Unvacuumed = { $name }: мёртвых строк { $dead }, живых { $live }, изменено после анализа { $changed }; последняя очистка { $ago } назад
Evidence-NeverVacuumed = { $name }: мёртвых строк { $dead }, живых { $live }, изменено после анализа { $changed }; очистки ещё не было
Evidence-WithoutAutovacuum = { $evidence }; автоочистка для неё выключена
Evidence-AutovacuumOff = автоочистка выключена
Evidence-NoVacuumOnStandby = реплика не ведёт статистику очистки; проверьте ведущий сервер
Evidence-DatabaseAge = база данных { $name }: возраст { $age }, { $percent }% от предела
Evidence-TableAge = { $name }: возраст { $age }, { $percent }% от предела
Evidence-SequenceUsed = { $name }: значение { $last }, пройдено { $percent }% диапазона
Evidence-SequencesHidden = недоступно последовательностей: { $count }; нужно право SELECT или USAGE
Evidence-SequencesSampled = последовательностей: { $count }; проверена тысяча тех, что скорее исчерпаются
Evidence-UnusedSince = { $name } на { $table }: около { $size }, не сканировался с { $since }
Evidence-NeverUsed = { $name } на { $table }: около { $size }, не сканировался за всё время сбора статистики
Evidence-Covered = { $name } перекрыт индексом { $by }
Evidence-InvalidIndex = { $name } на { $table }
Evidence-StandbyHidden = реплика { $name } скрыта; её покажет GRANT pg_read_all_stats
Evidence-StandbyBehind = реплика { $name } в состоянии { $state }, отстаёт на { $size } и { $time }
Evidence-Receiving = эта реплика получает WAL; осталось применить { $size }
Evidence-NotReceiving = эта реплика не получает WAL; осталось применить { $size }
Evidence-WithLastReplay = { $evidence }; последняя применённая транзакция зафиксирована { $age } назад
Evidence-ActiveSlot = слот { $name } ({ $class }) активен и удерживает { $size } WAL
Evidence-InactiveSlot = слот { $name } ({ $class }) неактивен и удерживает { $size } WAL
Evidence-LostSlot = слот { $name } ({ $class }) потерян и удерживает { $size } WAL

Unchecked-Failed = Не удалось проверить: { $problem }
Unchecked-InPart = Проверено не полностью.

Obstacle-TurnedOff = для этого подключения отмена выключена
Obstacle-NoTransaction = команда выполняется не в одной транзакции
Obstacle-Definitions = команда меняет не только строки
Obstacle-Destroys = команда удаляет или очищает таблицу либо столбец
Obstacle-NotAllCopied = то, что команда удаляет из { $table }, нельзя заранее скопировать
Obstacle-LargeObjects = команда меняет большие объекты
Obstacle-Unmeasured = изменения невозможно измерить
Obstacle-TooManyRows = строк больше, чем сохраняется (предел: { $limit })
Obstacle-TooManyBytes = строки занимают больше, чем сохраняется (предел: { $mib } МиБ)
Obstacle-TooLargeToSearch = из текста не видно, какие строки меняются, а { $table } слишком велика для поиска
Obstacle-CannotRead = эта роль не может прочитать { $table } целиком
Obstacle-CannotWrite = эта роль не вправе вернуть строки в { $table }
Obstacle-Trigger = триггер { $trigger } на { $table } сработает снова
Obstacle-WritesMore = записанное триггерами или функциями в другие таблицы останется
Obstacle-TriggerReachesOutside = триггер, который сработал бы снова, действует вне транзакции
Obstacle-Rule = правило на { $table } изменило бы отмену
Obstacle-Incomplete = найденные в { $table } строки не сходятся со счётчиком сервера: так бывает, когда строка записана дважды или скрыта от роли
Obstacle-OneConnection = прежние строки читаются через второе соединение, а этой роли оно недоступно
Obstacle-NoEncoding = у базы нет кодировки, поэтому текст может вернуться не таким, как был
Obstacle-KeepsSnapshot = уровень изоляции скрывает от копии самые новые строки
Obstacle-Rejected = сервер не принимает прежние строки обратно: { $message }
Obstacle-NotExact = проба не вернула в { $table } прежние строки
Obstacle-Failed = строки не удалось сохранить: { $message }
