// Cycles of the TMA: of one copy, of a batch, and with every SM at work.
#include "probe.cuh"

enum Way { BulkLoad, TileLoad, BulkStore, BulkStoreRead, TileStore, TileStoreRead, BulkReduce, IssueOnly, NewMap };

struct Batch {
  char* data;
  int bytes, copies, laps;
  int rows;      // of a tile
  int lap_step;  // in copies: 0 reads the same again
  int block_step;
};

template <Way kWay>
__global__ void copy(float* out, const __grid_constant__ CUtensorMap map, Batch b, const CUtensorMap* maps) {
  const unsigned mbarrier = shared_address(room), tiles = mbarrier + 1024;
  const int pitch = (b.bytes + 1023) / 1024 * 1024;
  for (int i = 0; kWay >= BulkStore && kWay <= BulkReduce && i < pitch * b.copies / 16; ++i) {
    reinterpret_cast<uint4*>(room + 1024)[i] = {i * 40503U, i * 7919U, ~i * 104729U >> 2, i * 31337U};
  }
  init_mbarrier(mbarrier, 1);
  fence_async();
  unsigned issuing = 0;
  time_laps(
      out, b.laps,
      [&](int lap) {
        constexpr bool kLoads = kWay <= TileLoad || kWay >= IssueOnly;
        if (kLoads) arrive_expecting(mbarrier, b.bytes * b.copies);
        if (kWay == IssueOnly) issuing = clock();
#pragma unroll 1
        for (int i = 0; i < b.copies; ++i) {
          const int index = blockIdx.x * b.block_step + lap * b.lap_step + i;
          const unsigned tile = tiles + i * pitch;
          char* place = b.data + size_t(index) * pitch;
          if (kWay == BulkLoad) bulk_load(tile, place, b.bytes, mbarrier);
          if (kWay == TileLoad || kWay == IssueOnly) load_tile(tile, &map, 0, index * b.rows, mbarrier);
          if (kWay == NewMap) load_tile(tile, maps + lap % b.block_step, 0, 0, mbarrier);
          if (kWay == BulkStore || kWay == BulkStoreRead) bulk_store(place, tile, b.bytes);
          if (kWay == TileStore || kWay == TileStoreRead) store_tile(&map, 0, index * b.rows, tile);
          if (kWay == BulkReduce) {
            PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], %2;", "l"(place), "r"(tile),
                "r"(b.bytes));
          }
        }
        if (kWay == IssueOnly) issuing = clock() - issuing;
        if (kLoads) {
          wait(mbarrier, lap & 1);
        } else if (kWay == BulkStoreRead || kWay == TileStoreRead) {
          asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
        } else {
          await_stores();
        }
      },
      kWay == NewMap ? b.lap_step : 2);
  if (kWay == IssueOnly) *out = issuing;
  await_stores();
}

CUtensorMap map_of(char* data, int width, int rows, int pitch, int swizzle = 0, int promotion = 0,
                   cuuint64_t height = 1 << 20) {
  CUtensorMap map;
  const cuuint64_t sizes[] = {cuuint64_t(pitch / 4), height}, strides[] = {cuuint64_t(pitch)};
  const cuuint32_t box[] = {cuuint32_t(width / 4), cuuint32_t(rows)}, steps[] = {1, 1};
  if (encode_tiled()(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, data, sizes, strides, box, steps,
                     CU_TENSOR_MAP_INTERLEAVE_NONE, CUtensorMapSwizzle(swizzle), CUtensorMapL2promotion(promotion),
                     CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE))
    exit(8);
  return map;
}

int main(int count, char** words) {
  Probes p(count, words);
  p.fill(p.wants("cold") ? 512 << 20 : 16 << 20);
  CUtensorMap* maps;
  CHECK(cudaMalloc(&maps, 256 * sizeof *maps));
  const CUtensorMap small = map_of(p.data, 16, 1, 1024);
  CHECK(cudaMemcpy(maps, std::vector(256, small).data(), 256 * sizeof small, cudaMemcpyHostToDevice));
  const auto run = [&](const std::string& name, auto kernel, const CUtensorMap& map, Batch batch, int blocks = 1) {
    p.run(name, kernel, blocks, 1, 0, map, batch, maps);
  };
  for (const int bytes : {16, 1024, 4096, 16384, 65536}) {
    const Batch one{p.data, bytes, 1, 8};
    run(p.name("bulk_load", bytes), copy<BulkLoad>, small, one);
    run(p.name("bulk_load_cold", bytes), copy<BulkLoad>, small, {p.fresh(4 << 20), bytes, 1, 32, 0, 1});
    run(p.name("bulk_store", bytes), copy<BulkStore>, small, one);
    run(p.name("bulk_store_read", bytes), copy<BulkStoreRead>, small, one);
    run(p.name("bulk_reduce", bytes), copy<BulkReduce>, small, one);
  }
  for (const int copies : {8, 64}) {
    for (const int bytes : {16, 256, 1024}) {
      run(p.name("bulk_loads", copies, bytes), copy<BulkLoad>, small, {p.data, bytes, copies, 4});
      run(p.name("bulk_stores", copies, bytes), copy<BulkStore>, small, {p.data, bytes, copies, 4});
    }
  }
  for (const int copies : {1, 8, 64}) {
    run(p.name("tile_loads", copies), copy<TileLoad>, small, {p.data, 16, copies, 4, 1});
    run(p.name("tile_stores", copies), copy<TileStore>, small, {p.data, 16, copies, 4, 1});
  }
  for (const int copies : {1, 4, 16, 32, 64, 96}) {
    run(p.name("issue", copies), copy<IssueOnly>, map_of(p.data, 16, 128, 1024), {p.data, 2048, copies, 2, 128});
  }
  for (const int width : {16, 32, 64, 128, 256, 1024}) {
    for (const int rows : {8, 128}) {
      const CUtensorMap map = map_of(p.data, width, rows, 2048);
      const Batch one{p.data, width * rows, 1, 8, rows};
      run(p.name("tile_load", width, rows), copy<TileLoad>, map, one);
      run(p.name("tile_store", width, rows), copy<TileStore>, map, one);
      run(p.name("tile_store_read", width, rows), copy<TileStoreRead>, map, one);
    }
  }
  const Batch eight{p.data, 16384, 8, 4, 128};
  run("tile_loads_swizzled", copy<TileLoad>, map_of(p.data, 128, 128, 2048, 3), eight);
  run("tile_loads_unaligned", copy<TileLoad>, map_of(p.data + 16, 128, 128, 2048), eight);
  run("tile_loads_half_aligned", copy<TileLoad>, map_of(p.data + 64, 128, 128, 2048), eight);
  run("tile_loads_outside", copy<TileLoad>, map_of(p.data, 128, 128, 2048, 0, 0, 1), eight);
  run("tile_stores_unaligned", copy<TileStore>, map_of(p.data + 16, 128, 128, 2048), eight);
  run("tile_loads_dense_32", copy<TileLoad>, map_of(p.data, 32, 256, 32), {p.data, 8192, 8, 4, 256});
  run("tile_loads_dense_64", copy<TileLoad>, map_of(p.data, 64, 256, 64), {p.data, 16384, 8, 4, 256});
  run("first_use_of_map", copy<NewMap>, small, {p.data, 16, 1, 32, 1, 0, 256});
  for (const int kept : {4, 8, 16, 32, 64, 128})
    run(p.name("maps_in_turn", kept), copy<NewMap>, small, {p.data, 16, 1, 128, 1, 128, kept});
  for (const int promotion : {0, 2, 3}) {
    run(p.name("gpu_cold_narrow_promoted", promotion), copy<TileLoad>,
        map_of(p.fresh(72 << 20), 32, 128, 512, 0, promotion), {p.data, 4096, 2, 2, 128, 2, 8}, 132);
  }
  for (const int blocks : {1, 2, 4, 8, 16}) {
    p.run(p.name("cluster_own_loads", blocks), copy<BulkLoad>, blocks, 1, blocks, small,
          Batch{p.data, 16384, 6, 4, 0, 0, 6}, maps);
  }
  for (const int blocks : {16, 33, 66}) {
    run(p.name("some_own_loads", blocks), copy<BulkLoad>, small, {p.data, 16384, 6, 4, 0, 0, 6}, blocks);
  }
  run("gpu_own_loads", copy<BulkLoad>, small, {p.data, 16384, 6, 4, 0, 0, 6}, 132);
  run("gpu_same_loads", copy<BulkLoad>, small, {p.data, 16384, 6, 4}, 132);
  run("gpu_own_tiles", copy<TileLoad>, map_of(p.data, 128, 128, 128, 3), {p.data, 16384, 6, 4, 128, 0, 6}, 132);
  run("gpu_cold_loads", copy<BulkLoad>, small, {p.fresh(80 << 20), 16384, 6, 4, 0, 6, 36}, 132);
  run("gpu_own_stores", copy<BulkStore>, small, {p.data, 16384, 4, 4, 0, 0, 4}, 132);
  run("gpu_own_reductions", copy<BulkReduce>, small, {p.data, 16384, 4, 4, 0, 0, 4}, 132);
}
