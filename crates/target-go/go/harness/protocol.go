//go:build go1.22

// Code generated from the host's protocol.rs by src/harness/tests/protocol.rs. DO NOT EDIT.

package harness

const descriptorMemory = 3
const descriptorRequests = 4
const descriptorResponses = 5

const atMemorySize = 0
const atSurroundings = 4
const atDetail = 8
const atPrograms = 12
const atFinished = 16
const atReturned = 20
const atResponseLength = 24
const atDenied = 28
const atDeath = 32
const atMutant = 36
const atTraced = 40
const atVariation = 44
const atLastWords = 48
const atFailed = 2100
const atPulse = 65532
const atRequest = 65536
const atResponse = 16842752
const atNovelty = 33619968
const atTable = 34668544

const limitMessage = 2048
const limitCalls = 4096
const limitDepth = 200
const limitRecordedBytes = 4194304

const roomDigests = 65536
const roomWhole = 3145728
const roomLeast = 64

const mutantNone = 4294967295

const detailNovel = 0
const detailRegions = 1
const detailValues = 2
const detailComparisons = 3
const detailPatient = 4
const detailDigests = 5
const detailWhole = 6
const detailVaried = 7
const detailSift = 8

const sourceClock = 1
const sourceChance = 2
const sourceThreads = 4
const sourceVariable = 8
const sourceMachine = 16
const sourcePath = 32
const sourceArguments = 64

const argumentLiteral = 0
const argumentValue = 1
const argumentError = 2
const argumentNull = 3

const endCompleted = 0
const endStopped = 1
const endMismatched = 2
const endPanicked = 3
const endOutOfSteps = 4
const endAborted = 5
const endDenied = 6

const deathAborted = 1
const deathOutOfSteps = 2
const deathOutOfTime = 3
const deathOutOfMemory = 4
const deathRetired = 5
const deathAnnounced = 6
const deathRefused = 7

const tagBool = 0
const tagSigned = 1
const tagUnsigned = 2
const tagFloat = 3
const tagChar = 4
const tagText = 5
const tagBytes = 6
const tagList = 7
const tagUnordered = 8
const tagVariant = 9
const tagUnknown = 10
const tagDigest = 11
const tagNull = 12
const tagPresent = 13
const tagDynamic = 14
