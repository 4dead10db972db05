/* An inverted index built from the standard containers, then queried and thinned out. */
#include <cstdint>
#include <cstdio>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

using Document = std::vector<std::string>;

static Document compose(std::minstd_rand &random)
{
    Document words;

    for (uint64_t left = 5 + random() % 30; left > 0; left--)
        words.push_back("a-rather-long-term-" + std::to_string(random() % 5000));
    return words;
}

static size_t index_and_query(std::minstd_rand &random)
{
    std::list<std::shared_ptr<Document>> documents;
    std::unordered_map<std::string, std::set<uint32_t>> postings;
    std::map<std::string, size_t> frequent;

    for (uint32_t id = 0; id < 5000; id++) {
        documents.push_back(std::make_shared<Document>(compose(random)));
        for (const std::string &word : *documents.back())
            postings[word].insert(id);
    }
    documents.remove_if([](const auto &document) { return document->size() % 2 == 0; });
    for (const auto &document : documents)
        for (const std::string &word : *document)
            frequent[word.substr(2)] += postings[word].size();
    return frequent.size();
}

int main()
{
    std::minstd_rand random;
    size_t terms = 0;

    for (int round = 0; round < 10; round++)
        terms += index_and_query(random);
    std::printf("%zu\n", terms);
}
