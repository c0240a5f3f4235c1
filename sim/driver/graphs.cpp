#include "driver/graphs.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace warpsim::driver {
namespace {

template <class Kind>
bool has_node_for(const Graph& graph, const GraphMemory& memory) {
  return std::ranges::any_of(graph.nodes, [&](const auto& entry) {
    const Kind* const work = std::get_if<Kind>(&entry.second.work);
    return work != nullptr && work->memory.get() == &memory;
  });
}

}  // namespace

bool Graph::has_memory_nodes() const {
  return std::ranges::any_of(nodes, [](const auto& entry) {
    return std::holds_alternative<AllocateWork>(entry.second.work) ||
           std::holds_alternative<FreeWork>(entry.second.work);
  });
}

std::optional<std::vector<Node*>> Graph::in_order() {
  std::vector<Node*> ordered;
  std::map<Handle, std::size_t> unmet;
  std::multimap<Handle, Handle> dependents;
  std::set<Handle> ready;
  for (const auto& [number, node] : nodes) {
    for (const Edge& edge : node.edges) dependents.emplace(edge.from, number);
    node.edges.empty() ? void(ready.insert(number)) : void(unmet[number] = node.edges.size());
  }
  while (!ready.empty()) {
    const Handle next = ready.extract(ready.begin()).value();
    ordered.push_back(&nodes.at(next));
    for (auto [one, end] = dependents.equal_range(next); one != end; ++one) {
      if (--unmet[one->second] == 0) ready.insert(one->second);
    }
  }
  return ordered.size() == nodes.size() ? std::optional(std::move(ordered)) : std::nullopt;
}

Graphs::Graphs(HandleSource& handles, Regions& regions, Host& host)
    : handles_(handles), regions_(regions), host_(host), executables_(handles), objects_(handles) {}

std::shared_ptr<Graph> Graphs::make() {
  std::shared_ptr<Graph> graph(new Graph{.handle = handles_.next()}, [this](const Graph* gone) {
    known_.erase(gone->handle);
    for (const auto& [handle, node] : gone->nodes) graph_of_node_.erase(handle);
    delete gone;
  });
  known_[graph->handle] = graph;
  return graph;
}

Graph& Graphs::create() {
  const std::shared_ptr<Graph> graph = make();
  return *(owned_[graph->handle] = graph);
}

std::shared_ptr<Graph> Graphs::copy_of(const Graph& original) {
  std::shared_ptr<Graph> copy = make();
  copy->objects = original.objects;
  std::map<Handle, Handle> copies;
  for (const auto& [handle, node] : original.nodes) {
    const auto* child = std::get_if<ChildGraph>(&node.work);
    Node& added = add_node(*copy, child != nullptr ? embed(*child->graph) : node.work, {});
    added.original = handle;
    copies[handle] = added.handle;
  }
  for (const auto& [handle, node] : original.nodes) {
    for (const Edge& edge : node.edges)
      copy->nodes[copies[handle]].edges.push_back({copies[edge.from], edge.is_programmatic});
  }
  return copy;
}

Graph& Graphs::clone(const Graph& original) {
  require(!original.has_memory_nodes(), Error::NotSupported);
  const std::shared_ptr<Graph> copy = copy_of(original);
  return *(owned_[copy->handle] = copy);
}

ChildGraph Graphs::embed(const Graph& child) {
  require(!child.has_memory_nodes(), Error::NotSupported);
  return {copy_of(child)};
}

void Graphs::destroy(Handle graph) { require(owned_.erase(graph) == 1); }

std::shared_ptr<Graph> Graphs::shared(Handle graph) {
  require(known_.contains(graph));
  return known_[graph].lock();
}

Node& Graphs::add_node(Graph& graph, Work work, std::vector<Edge> edges) {
  std::set<Handle> distinct;
  for (const Edge& edge : edges) require(graph.nodes.contains(edge.from) && distinct.insert(edge.from).second);
  if (const auto* free = std::get_if<FreeWork>(&work)) {
    const bool is_its_own = has_node_for<AllocateWork>(graph, *free->memory);
    require(!has_node_for<FreeWork>(graph, *free->memory) && (is_its_own || !free->memory->is_freed_by_its_graph));
    free->memory->is_freed_by_its_graph = is_its_own;
  }
  if (std::holds_alternative<HostWork>(work)) host_.expect_calls();
  const Handle handle = handles_.next();
  graph_of_node_[handle] = &graph;
  return graph.nodes[handle] = {handle, std::move(work), std::move(edges)};
}

Graph& Graphs::graph_of(Handle node) {
  require(graph_of_node_.contains(node));
  return *graph_of_node_[node];
}

void Graphs::destroy_node(Handle handle) {
  Graph& graph = graph_of(handle);
  require(!graph.has_memory_nodes(), Error::NotSupported);
  graph.nodes.erase(handle);
  graph_of_node_.erase(handle);
  for (auto& [other, node] : graph.nodes)
    std::erase_if(node.edges, [handle](const Edge& edge) { return edge.from == handle; });
}

void Graphs::add_edge(Graph& graph, Handle to, Edge edge) {
  require(to != edge.from && graph.nodes.contains(to) && graph.nodes.contains(edge.from));
  std::vector<Edge>& edges = graph.nodes[to].edges;
  require(std::ranges::count(edges, edge.from, &Edge::from) == 0);
  edges.push_back(edge);
}

ExecutableGraph& Graphs::instantiate(Graph& graph, std::uint64_t flags) {
  require(graph.in_order().has_value());
  const bool is_instantiated =
      std::ranges::any_of(executables_, [&](const auto& entry) { return entry.second.source == graph.handle; });
  require(!is_instantiated || !graph.has_memory_nodes(), Error::NotSupported);
  ExecutableGraph& made = executables_.add({.graph = copy_of(graph), .source = graph.handle, .flags = flags});
  for (const auto& [handle, node] : made.graph->nodes) made.copies[node.original] = handle;
  return made;
}

Node& Graphs::node_in(ExecutableGraph& executable, Handle original) {
  require(executable.copies.contains(original));
  return node(executable.copies[original]);
}

UpdateOutcome Graphs::compare(const Graph& target, const Graph& source) const {
  using Result = UpdateOutcome::Result;
  if (target.nodes.size() != source.nodes.size()) return {Result::TopologyChanged};
  // Nodes are paired in the order of their making.
  std::map<Handle, Handle> paired;
  std::map<Handle, std::ptrdiff_t> more_dependents;
  auto old_entry = target.nodes.begin();
  for (const auto& [handle, node] : source.nodes) paired[(old_entry++)->first] = handle;
  for (const auto& [handle, node] : source.nodes) {
    for (const Edge& edge : node.edges) ++more_dependents[edge.from];
  }
  for (const auto& [handle, node] : target.nodes) {
    for (const Edge& edge : node.edges) --more_dependents[paired[edge.from]];
  }
  for (const auto& [old_handle, old_node] : target.nodes) {
    const Node& node = source.nodes.at(paired[old_handle]);
    const bool has_same_edges = std::ranges::equal(old_node.edges, node.edges, [&](const Edge& a, const Edge& b) {
      return Edge{paired[a.from], a.is_programmatic} == b;
    });
    if (!has_same_edges || more_dependents[node.handle] != 0) return {Result::TopologyChanged, node.handle};
    if (old_node.work.index() != node.work.index()) return {Result::NodeTypeChanged, node.handle};
    if (const auto* child = std::get_if<ChildGraph>(&node.work)) {
      const UpdateOutcome within = compare(*std::get<ChildGraph>(old_node.work).graph, *child->graph);
      if (within.result != Result::Done) return within;
    }
  }
  return {};
}

void Graphs::take_work(Graph& target, const Graph& source) {
  target.objects = source.objects;
  auto old_entry = target.nodes.begin();
  for (const auto& [handle, node] : source.nodes) {
    Work& work = (old_entry++)->second.work;
    if (const auto* child = std::get_if<ChildGraph>(&node.work)) {
      take_work(*std::get<ChildGraph>(work).graph, *child->graph);
    } else {
      work = node.work;
    }
  }
}

UpdateOutcome Graphs::update(Graph& target, const Graph& source) {
  const UpdateOutcome outcome = compare(target, source);
  if (outcome.result == UpdateOutcome::Result::Done) take_work(target, source);
  return outcome;
}

std::shared_ptr<GraphMemory> Graphs::allocate(int gpu, std::uint64_t size, std::vector<int> peers) {
  require(size > 0);
  const Region& region = regions_.allocate({.size = size, .kind = RegionKind::OfGraph, .gpu = gpu});
  regions_.grant(region, gpu);
  for (const int peer : peers) regions_.grant(region, peer);
  return memory_[region.address] =
             std::make_shared<GraphMemory>(GraphMemory{.region = region, .peers = std::move(peers)});
}

std::shared_ptr<GraphMemory> Graphs::memory_at(Address address) const {
  const auto found = memory_.find(address);
  return found == memory_.end() ? nullptr : found->second;
}

void Graphs::release_unused_memory() {
  std::erase_if(memory_, [this](const auto& entry) {
    if (entry.second.use_count() > 1 || entry.second->is_live) return false;
    regions_.release(regions_.remove(entry.first));
    return true;
  });
}

Handle Graphs::create_object(const HostFunction& destructor, unsigned references) {
  require(destructor.function != 0 && references > 0);
  host_.expect_calls();
  const UserObject object(new HostFunction(destructor), [&host = host_](const HostFunction* gone) {
    host.call(*gone);
    delete gone;
  });
  objects_.remove_if([](const ObjectEntry& entry) { return entry.object.expired(); });
  return objects_.add({.object = object, .held = object, .references = references}).handle;
}

void Graphs::retain_object(Handle object, unsigned count) {
  ObjectEntry& entry = objects_[object];
  require(count > 0 && !entry.object.expired());
  entry.held = entry.object.lock();
  entry.references += count;
}

void Graphs::release_object(Handle object, unsigned count) {
  ObjectEntry& entry = objects_[object];
  require(count > 0 && count <= entry.references);
  entry.references -= count;
  if (entry.references == 0) entry.held.reset();
}

void Graphs::give_object(Graph& graph, Handle object, unsigned count, bool moves) {
  constexpr unsigned kMostAtOnce = 1 << 16;
  const UserObject given = objects_[object].object.lock();
  require(given && count > 0 && count <= kMostAtOnce);
  if (moves) release_object(object, count);
  for (unsigned reference = 0; reference < count; ++reference) graph.objects.emplace(object, given);
}

void Graphs::clear() {
  owned_.clear();
  executables_.remove_if([](const ExecutableGraph& /*one*/) { return true; });
  objects_.remove_if([](const ObjectEntry& /*one*/) { return true; });
  memory_.clear();
}

}  // namespace warpsim::driver
