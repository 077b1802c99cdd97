package sandbox_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"imprint/internal/sandbox/gateway"
	"imprint/internal/sandbox/sandboxtest"
	"imprint/internal/sandbox/sim"
)

type table struct {
	*sandboxtest.Sandbox
	t      *testing.T
	client *dynamodb.Client
}

func startTable(t *testing.T) table {
	sb := start(t, nil)
	return table{sb, t, dynamodb.NewFromConfig(sb.ConfigAs("appconfig"))}
}

// texts makes string attributes of pairs of names and values.
func texts(pairs ...string) map[string]types.AttributeValue {
	item := map[string]types.AttributeValue{}
	for i := 0; i < len(pairs); i += 2 {
		item[pairs[i]] = &types.AttributeValueMemberS{Value: pairs[i+1]}
	}
	return item
}

func text(value types.AttributeValue) string {
	if s, ok := value.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

func (db table) create(sk, data string) types.TransactWriteItem {
	return types.TransactWriteItem{Put: &types.Put{
		TableName: &db.Stack.Table.Name, Item: texts("pk", "p", "sk", sk, "data", data),
		ConditionExpression: aws.String("attribute_not_exists(pk)"), ReturnValuesOnConditionCheckFailure: "ALL_OLD",
	}}
}

func (db table) remove(sk string) types.TransactWriteItem {
	return types.TransactWriteItem{Delete: &types.Delete{TableName: &db.Stack.Table.Name, Key: texts("pk", "p", "sk", sk)}}
}

func (db table) write(items ...types.TransactWriteItem) error {
	_, err := db.client.TransactWriteItems(db.t.Context(), &dynamodb.TransactWriteItemsInput{TransactItems: items})
	return err
}

// pages returns the sort keys of each page that has any, calling visit on each.
func (db table) pages(in dynamodb.QueryInput, visit func(sk string)) (pages []string) {
	in.TableName = &db.Stack.Table.Name
	for pager := dynamodb.NewQueryPaginator(db.client, &in); pager.HasMorePages(); {
		out, err := pager.NextPage(db.t.Context())
		must(db.t, err)
		var keys []string
		for _, item := range out.Items {
			keys = append(keys, text(item["sk"]))
			visit(text(item["sk"]))
		}
		if keys != nil {
			pages = append(pages, strings.Join(keys, " "))
		}
	}
	return pages
}

func wholePartition() dynamodb.QueryInput {
	return dynamodb.QueryInput{KeyConditionExpression: aws.String("pk = :p"), ExpressionAttributeValues: texts(":p", "p")}
}

func TestAFailedTransactionExplainsItselfAndWritesNothing(t *testing.T) {
	db := startTable(t)
	must(t, db.write(db.create("a", "old"), db.remove("z")))
	arn := " arn:aws:dynamodb:us-east-1:123456789012:table/" + db.Stack.Table.Name
	equal(t, "needs", needs(db.Sandbox), []string{"dynamodb:PutItem" + arn, "dynamodb:DeleteItem" + arn})

	cancelled, ok := errors.AsType[*types.TransactionCanceledException](db.write(db.create("b", "new"), db.create("a", "new")))
	if !ok {
		t.Fatal("the transaction was not cancelled")
	}
	reasons := cancelled.CancellationReasons
	equal(t, "reasons", []string{*reasons[0].Code, *reasons[1].Code, text(reasons[1].Item["data"])}, []string{"None", "ConditionalCheckFailed", "old"})
	equal(t, "items", db.pages(wholePartition(), func(string) {}), []string{"a"})
}

func TestARetriedTransactionIsNotAppliedTwice(t *testing.T) {
	db := startTable(t)
	in := &dynamodb.TransactWriteItemsInput{ClientRequestToken: aws.String("token"), TransactItems: []types.TransactWriteItem{db.create("a", "1")}}
	db.Fault("TransactWriteItems", gateway.LoseReply, 1)
	_, err := db.client.TransactWriteItems(t.Context(), in)
	must(t, err)
	equal(t, "calls", len(db.Calls()), 2)
	in.TransactItems[0] = db.create("b", "1")
	_, err = db.client.TransactWriteItems(t.Context(), in)
	wantCode(t, err, "IdempotentParameterMismatchException")
}

func TestDynamoDBsLimitsHold(t *testing.T) {
	db := startTable(t)
	wantCode(t, db.write(db.create("a", strings.Repeat("x", 400<<10))), "ValidationException")
	wantCode(t, db.write(db.create("a", "1"), db.remove("a")), "ValidationException")
	unused := db.create("a", "1")
	unused.Put.ExpressionAttributeValues = texts(":unused", "1")
	wantCode(t, db.write(unused), "ValidationException")

	for _, sk := range strings.Fields("a b c d e") {
		must(t, db.write(db.create(sk, strings.Repeat("x", 390_000))))
	}
	pages := db.pages(wholePartition(), func(string) {})
	equal(t, "keys", strings.Join(pages, " "), "a b c d e")
	equal(t, "paged at 1 MB", len(pages) > 1, true)
}

func TestQueriesPageInBothDirections(t *testing.T) {
	db := startTable(t)
	for _, sk := range strings.Fields("r#1 v#1 v#2 v#3 v#4 v#5 w#1") {
		must(t, db.write(db.create(sk, "1")))
	}
	between := dynamodb.QueryInput{
		KeyConditionExpression: aws.String("#k = :p AND sk BETWEEN :low AND :high"), Limit: aws.Int32(2),
		ExpressionAttributeNames: map[string]string{"#k": "pk"}, ExpressionAttributeValues: texts(":p", "p", ":low", "v#2", ":high", "v#4"),
	}
	equal(t, "between", db.pages(between, func(string) {}), []string{"v#2 v#3", "v#4"})

	newestFirst := dynamodb.QueryInput{
		KeyConditionExpression: aws.String("pk = :p AND begins_with(sk, :v)"), Limit: aws.Int32(2), ScanIndexForward: aws.Bool(false),
		ExpressionAttributeValues: texts(":p", "p", ":v", "v#"),
	}
	deleteTheCursor := func(sk string) {
		if sk == "v#4" {
			must(t, db.write(db.remove(sk)))
		}
	}
	equal(t, "newest first", db.pages(newestFirst, deleteTheCursor), []string{"v#5 v#4", "v#3 v#2", "v#1"})
}

// A query that names its key through a placeholder is answered by the backend,
// and the same one spelled out by the front's index.
func TestIndexedQueriesAgreeWithTheBackend(t *testing.T) {
	db := startTable(t)
	for _, sk := range strings.Fields("v#3 a v v#1 v#5 v#2 w v#4 v#é") {
		must(t, db.write(db.create(sk, "1")))
	}
	must(t, db.write(db.remove("v#2"), db.remove("v#5"), db.remove("never")))
	compare := func() {
		for _, prefix := range []string{"v", "v#", "v#2", "a", "x"} {
			for limit := range int32(8) {
				in := dynamodb.QueryInput{
					KeyConditionExpression: aws.String("pk = :p AND begins_with(sk, :v)"), ExpressionAttributeValues: texts(":p", "p", ":v", prefix),
					Limit: aws.Int32(1 + limit/2), ScanIndexForward: aws.Bool(limit%2 == 0),
				}
				indexed := db.pages(in, func(string) {})
				in.KeyConditionExpression, in.ExpressionAttributeNames = aws.String("#k = :p AND begins_with(sk, :v)"), map[string]string{"#k": "pk"}
				equal(t, "pages of "+prefix, indexed, db.pages(in, func(string) {}))
			}
		}
	}
	compare()
	_, err := db.client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &db.Stack.Table.Name, Item: texts("pk", "p", "sk", "v#2")})
	must(t, err)
	compare()
	_, err = db.client.BatchWriteItem(t.Context(), &dynamodb.BatchWriteItemInput{RequestItems: map[string][]types.WriteRequest{
		db.Stack.Table.Name: {{PutRequest: &types.PutRequest{Item: texts("pk", "p", "sk", "v#6")}}},
	}})
	must(t, err)
	compare()
}

func TestTheLimitsOfTransactionsAndKeysHold(t *testing.T) {
	db := startTable(t)
	many := func(n, size int) (items []types.TransactWriteItem) {
		for i := range n {
			items = append(items, db.create(fmt.Sprint(size, "#", i), strings.Repeat("x", size)))
		}
		return items
	}
	wantCode(t, db.write(many(101, 1)...), "ValidationException")
	must(t, db.write(many(100, 1)...))
	wantCode(t, db.write(many(11, 390_000)...), "ValidationException")
	wantCode(t, db.write(db.create(strings.Repeat("k", 1025), "1")), "ValidationException")
	must(t, db.write(db.create(strings.Repeat("k", 1024), "1")))
}

func TestQueriesTakeEveryConditionOnTheSortKey(t *testing.T) {
	db := startTable(t)
	for _, sk := range strings.Fields("a b c d e") {
		must(t, db.write(db.create(sk, "1")))
	}
	for condition, want := range map[string]string{
		"sk > :c": "d e", "sk >= :c": "c d e", "sk < :c": "a b", "sk <= :c": "a b c", "sk = :c": "c", "sk BETWEEN :c AND :d": "c d",
	} {
		for _, forward := range []bool{true, false} {
			in := dynamodb.QueryInput{
				KeyConditionExpression: aws.String("pk = :p AND " + condition), ExpressionAttributeValues: texts(":p", "p", ":c", "c"),
				Limit: aws.Int32(1), ScanIndexForward: &forward,
			}
			if strings.Contains(condition, ":d") {
				in.ExpressionAttributeValues = texts(":p", "p", ":c", "c", ":d", "d")
			}
			got := db.pages(in, func(string) {})
			if !forward {
				slices.Reverse(got)
			}
			equal(t, condition, strings.Join(got, " "), want)
		}
	}
	_, err := db.client.Query(t.Context(), &dynamodb.QueryInput{
		TableName: &db.Stack.Table.Name, KeyConditionExpression: aws.String("pk = :p AND sk > :c"),
		ExpressionAttributeValues: texts(":p", "p", ":c", "c"), ExclusiveStartKey: texts("pk", "p", "sk", "a"),
	})
	wantCode(t, err, "ValidationException")
}

func TestABatchOfReadsMayLeaveKeysForTheNext(t *testing.T) {
	db := startTable(t)
	name := db.Stack.Table.Name
	batch := func(keys string) map[string]types.KeysAndAttributes {
		request := types.KeysAndAttributes{ConsistentRead: aws.Bool(true)}
		for _, sk := range strings.Fields(keys) {
			request.Keys = append(request.Keys, texts("pk", "p", "sk", sk))
		}
		return map[string]types.KeysAndAttributes{name: request}
	}
	for _, sk := range strings.Fields("a b c d") {
		must(t, db.write(db.create(sk, strings.Repeat("x", 390_000))))
	}
	var answers []string
	for left := batch("a missing b c d"); len(left) > 0; {
		out, err := db.client.BatchGetItem(t.Context(), &dynamodb.BatchGetItemInput{RequestItems: left})
		must(t, err)
		var keys string
		for _, item := range out.Responses[name] {
			keys += text(item["sk"])
		}
		answers, left = append(answers, keys), out.UnprocessedKeys
	}
	equal(t, "answers", answers, []string{"cba", "d"})
	equal(t, "bytes read", gateway.Total(db.Calls()).BytesRead, 4*(390_000+len("pkpskadata")))
	_, err := db.client.BatchGetItem(t.Context(), &dynamodb.BatchGetItemInput{RequestItems: batch("a a")})
	wantCode(t, err, "ValidationException")
}

func TestTheLogTellsWhatDynamoDBsCallsCost(t *testing.T) {
	db := startTable(t)
	name, size := &db.Stack.Table.Name, 2500+len("pkpskadata")
	last := func() sim.Usage { return db.Calls()[len(db.Calls())-1].Usage }
	units := func(partition string, n int) sim.Usage { return sim.Usage{WriteUnits: map[string]int{partition: n}} }
	must(t, db.write(db.create("a", strings.Repeat("x", 2500)), db.create("b", "1")))
	equal(t, "a transaction", last(), units("p", 2*3+2*1))
	wantCode(t, db.write(db.create("b", "1")), "TransactionCanceledException")
	equal(t, "a failed condition", last(), units("p", 2))
	_, err := db.client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: name, Item: texts("pk", "q", "sk", "a")})
	must(t, err)
	equal(t, "a plain write", last(), units("q", 1))
	_, err = db.client.GetItem(t.Context(), &dynamodb.GetItemInput{TableName: name, Key: texts("pk", "p", "sk", "a")})
	must(t, err)
	equal(t, "a read", last(), sim.Usage{BytesRead: size})
	db.pages(wholePartition(), func(string) {})
	equal(t, "a query", last(), sim.Usage{BytesRead: size + len("pkpskbdata1")})
	must(t, db.write(db.remove("a")))
	equal(t, "a delete", last(), units("p", 2*3))
}

func TestAConflictTurnsAWriteAway(t *testing.T) {
	db := startTable(t)
	db.Fault("TransactWriteItems", gateway.Conflict, 1)
	cancelled, ok := errors.AsType[*types.TransactionCanceledException](db.write(db.create("a", "1"), db.create("b", "1")))
	if !ok {
		t.Fatal("the transaction was not cancelled")
	}
	reasons := cancelled.CancellationReasons
	equal(t, "reasons", []string{*reasons[0].Code, *reasons[1].Code}, []string{"TransactionConflict", "None"})
	db.Fault("PutItem", gateway.Conflict, 1)
	_, err := db.client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &db.Stack.Table.Name, Item: texts("pk", "p", "sk", "a")})
	wantCode(t, err, "TransactionConflictException")
	equal(t, "items", db.pages(wholePartition(), func(string) {}), nil)
}
